import json
import random
from dataclasses import replace

import numpy as np
import pytest
from safetensors import safe_open

import textcat
from textcat.options.methods import METHODS
from textcat.storage import model_file


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "support.textcat")
    return tmp_path / "support.textcat"


def rewrite(path, parts):
    """With a right checksum, so that only the checks on the content can refuse it."""
    path.write_bytes(b"".join(model_file.encode(parts)))


def with_array(parts, stage, name, array):
    return parts | {stage: replace(parts[stage], arrays=parts[stage].arrays | {name: array})}


def test_the_safetensors_library_reads_the_same_arrays(path, model):
    parts = model_file.decode(path.read_bytes())
    with safe_open(path, "numpy") as file:
        stages = json.loads(file.metadata()["stages"])
        theirs = {name: file.get_tensor(name) for name in file.offset_keys()}
    ours = {
        f"{s}.{name}": array for s, part in parts.items() for name, array in part.arrays.items()
    }
    np.testing.assert_equal(theirs, ours)
    assert stages["model"]["labels"] == model.labels


def test_a_file_cut_anywhere_is_refused(path):
    content = path.read_bytes()
    for size in (100, len(content) // 2, len(content) - 1):
        path.write_bytes(content[:size])
        with pytest.raises(textcat.ModelFileError, match=r"support\.textcat .* cut short"):
            textcat.load(path)


def test_a_flipped_bit_is_refused_wherever_it_is(path):
    content, generator = path.read_bytes(), random.Random(0)
    header = 8 + int.from_bytes(content[:8], "little")
    for at in [*range(100), *generator.sample(range(header), 200), len(content) // 2, -1]:
        damaged = bytearray(content)
        damaged[at] ^= 1 << generator.randrange(8)
        path.write_bytes(damaged)
        cause = None if 0 <= at < header else "checksum does not match"
        with pytest.raises(textcat.ModelFileError, match=cause):
            textcat.load(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    content = path.read_bytes()
    size = int.from_bytes(content[:8], "little")
    header = json.loads(content[8 : 8 + size])
    header["__metadata__"]["format_version"] = "999"
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + content[8 + size :])
    with pytest.raises(textcat.ModelFileError, match=r"format version 999.*Upgrade"):
        textcat.load(path)


@pytest.mark.parametrize("content", [b"", b"text,label\nrefund,billing\n", b"\2\0\0\0\0\0\0\0{}"])
def test_other_files_are_not_models(path, content):
    path.write_bytes(content)
    with pytest.raises(textcat.ModelFileError, match="not a textcat model file"):
        textcat.load(path)


@pytest.mark.parametrize("method", METHODS)
def test_arrays_that_could_lead_a_kernel_astray_are_refused(support, path, method):
    textcat.train(support.texts[:60], support.labels[:60], method=method).save(path)
    parts = model_file.decode(path.read_bytes())
    for stage, part in parts.items():
        for name, array in part.arrays.items():
            if not array.size:
                continue
            outside = array.copy()
            outside.flat[0] = np.nan if array.dtype.kind == "f" else np.iinfo(array.dtype).max
            wrong = [
                array[:0],
                array[None],
                np.zeros(array.shape, np.int8 if array.dtype == np.uint16 else np.uint16),
            ]
            # Any byte is a fit letter or weight, and any number a hash.
            is_hash = name.endswith(("fingerprints", "hashes"))
            for damaged in wrong + [outside] * (array.itemsize > 1 and not is_hash):
                rewrite(path, with_array(parts, stage, name, damaged))
                with pytest.raises(textcat.ModelFileError, match="is damaged"):
                    textcat.load(path)


@pytest.mark.parametrize(
    "changes",
    [
        {("predictor", "values"): 3e38},
        {("predictor", "values"): 1e14, ("predictor", "scales"): 1e14},
        {("featurizer", "weights"): 1e14},
        {("featurizer", "squared_lengths"): 1e-44},
        {("calibrator", "cues"): -1e308},
    ],
)
def test_finite_numbers_that_would_overflow_a_score_are_refused(path, changes):
    parts = model_file.decode(path.read_bytes())
    for (stage, name), value in changes.items():
        parts = with_array(parts, stage, name, np.full_like(parts[stage].arrays[name], value))
    rewrite(path, parts)
    with pytest.raises(textcat.ModelFileError, match=r"out of range|vanishing"):
        textcat.load(path)


def test_a_negative_slope_is_refused(path):
    parts = model_file.decode(path.read_bytes())
    rewrite(path, parts | {"calibrator": replace(parts["calibrator"], settings={"slope": -1e9})})
    with pytest.raises(textcat.ModelFileError, match=r"slope .* out of range"):
        textcat.load(path)


def test_a_table_of_terms_with_no_empty_slot_is_refused(path):
    # A search for an unknown term would never end.
    parts = model_file.decode(path.read_bytes())
    rewrite(path, with_array(parts, "featurizer", "table", np.ones(64, np.uint64)))
    with pytest.raises(textcat.ModelFileError, match="table of terms"):
        textcat.load(path)


def test_a_missing_stage_or_setting_is_refused(path):
    parts = model_file.decode(path.read_bytes())
    variants = [{s: p for s, p in parts.items() if s != "predictor"}]
    for stage, part in parts.items():
        variants += [parts | {stage: replace(part, version=999)}]
        variants += [parts | {stage: replace(part, kind="unheard_of")}]
        for name in part.settings:
            variants += [parts | {stage: replace(part, settings=part.settings | {name: None})}]
    for variant in variants:
        rewrite(path, variant)
        with pytest.raises(textcat.ModelFileError):
            textcat.load(path)


def test_a_large_model_outlives_whatever_becomes_of_its_file(model, path):
    texts = [" ".join(f"w{label}x{word}" for word in range(2000)) for label in range(20)]
    textcat.train(texts, range(20), method="rocchio", subwords=True, calibrate=False).save(path)
    assert path.stat().st_size > model_file._WORTH_MAPPING
    loaded = textcat.load(path)
    for content in (bytes(path.stat().st_size), b""):
        path.write_bytes(content)
        assert loaded.predict(texts) == list(range(20))
    model.save(path)
    assert textcat.load(path).labels == model.labels
    assert list(path.parent.iterdir()) == [path]


def test_paths_that_cannot_be_used_are_named(model, tmp_path):
    for unusable in (tmp_path, tmp_path / "missing" / "model.textcat"):
        with pytest.raises(textcat.ModelFileError, match=f"Cannot write .*{unusable.name}"):
            model.save(unusable)
        with pytest.raises(textcat.ModelFileError, match=f"Cannot read .*{unusable.name}"):
            textcat.load(unusable)
