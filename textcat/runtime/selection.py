"""The few highest of many values."""

from textcat.runtime.arrays import Array
from textcat.runtime.kernels import routine


@routine
def select_highest(values: Array, positions: Array, highest: Array) -> None:
    """Fill `highest` in descending order, and `positions` to match. Ties go to the first.

    Insertion beats a heap here: after the first few, nearly every value fails one comparison.
    """
    last, floor = len(highest) - 1, values[0]
    for position in range(len(values)):
        value = values[position]
        if not value > floor and position > last:
            continue
        place = min(position, last)
        while place > 0 and value > highest[place - 1]:
            highest[place], positions[place] = highest[place - 1], positions[place - 1]
            place -= 1
        highest[place], positions[place] = value, position
        floor = highest[min(position, last)]
