"""The service uses the encoders that its operator listed, and no other."""

import subprocess

import pytest

import textcat
from tests.service.harness import TEXTCAT, Server, problem


@pytest.fixture(scope="module")
def trained_elsewhere(encoder, few, tmp_path_factory):
    path = tmp_path_factory.mktemp("elsewhere") / "model.textcat"
    textcat.train(few, encoder=encoder).save(path)
    return path


def test_a_server_that_lists_none_refuses_them_all(server, encoder, trained_elsewhere):
    assert "offers none" in problem(server.train("e", options={"encoder": encoder}), 422)
    assert "TEXTCAT_ENCODERS" in problem(server.put_model("e", trained_elsewhere.read_bytes()), 422)
    assert "encoder" not in server.http.get("/options").text


def test_a_listed_folder_serves_a_model_of_the_same_encoder_with_no_network(
    tmp_path, encoder, encoder_copy, trained_elsewhere, monkeypatch
):
    folder, text = encoder_copy({}), "reimbursement"
    expected = textcat.load(trained_elsewhere).classify(text).to_dict()
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    command = [TEXTCAT, "classify", trained_elsewhere, text]
    assert b"--encoder" in subprocess.run(command, capture_output=True).stderr
    output = subprocess.check_output([*command, "--explain", "--encoder", folder], text=True)
    assert output.startswith(expected["label"])
    assert "encoder" in output

    with Server(tmp_path, encoders=folder) as server:
        assert str(folder.name) in problem(server.train("e", options={"encoder": encoder}), 422)
        assert server.put_model("e", trained_elsewhere.read_bytes()).status_code == 201
        assert server.classify(model="e", text=text).json()["predictions"] == [expected]
        documents = [{"text": "my money back", "label": "a"}, {"text": "late van", "label": "b"}]
        server.http.post("/models/e/examples", json={"documents": documents})
        server.http.post("/models/e/retrain?wait=300", json={"activate": True})
        assert server.classify(model="e", text=text).json()["predictions"][0]["label"] == "a"
        assert server.log()
