import numpy as np
import pytest

from textcat.solvers.conjugate_gradients import solve

EXACTLY = {"tolerance": 1e-12, "most_iterations": 200}


@pytest.fixture
def system():
    generator = np.random.default_rng(0)
    factor = generator.standard_normal((30, 30))
    return factor @ factor.T + np.eye(30), generator.standard_normal((30, 4))


def test_each_column_is_solved_whatever_its_size(system):
    matrix, right = system
    right *= [1, 0, 1e-200, 1e200]
    shares = []
    solution = solve(matrix.dot, right, progress=shares.append, **EXACTLY)
    np.testing.assert_allclose(solution.values, np.linalg.solve(matrix, right), rtol=1e-8)
    assert solution.converged
    assert (len(shares), shares[-1]) == (solution.iterations, pytest.approx(1))
    assert shares == sorted(shares)


def test_it_says_when_it_stopped_early(system):
    matrix, right = system
    solution = solve(matrix.dot, right, tolerance=1e-12, most_iterations=3)
    assert (solution.iterations, solution.converged) == (3, False)


def test_a_singular_system_gets_its_shortest_solution(system):
    factor = system[0][:, :5]
    matrix = factor @ factor.T
    right = matrix @ system[1]
    solution = solve(matrix.dot, right, **EXACTLY)
    np.testing.assert_allclose(solution.values, np.linalg.pinv(matrix) @ right, atol=1e-8)
