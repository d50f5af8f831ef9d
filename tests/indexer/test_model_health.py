"""`doctor` on copies of the prepared models, and a default model under another name."""

import shutil
from pathlib import Path

import onnx
import pytest

from indexer.models.backends import Models
from indexer.models.export.builder import WEIGHTS_FILE
from indexer.models.local.manifest import MANIFEST, read_manifest, write_manifest
from indexer.models.spec import Host, ModelSpec

pytestmark = pytest.mark.models


@pytest.fixture
def models(variables):
    return Models(Host(Path(variables["QMD_MODEL_DIR"])))


def copy_of(model, home, name):
    """Only the named file and the manifest are real copies."""
    original = Path(model.location)
    for file in read_manifest(original)["files"].keys() - {name}:
        (home / file).parent.mkdir(parents=True, exist_ok=True)
        (home / file).symlink_to(original / file)
    shutil.copy(original / MANIFEST, home)
    return Path(shutil.copy(original / name, home / name))


def before_the_checksums(spoil):
    """As if the export itself had gone wrong."""

    def spoil_and_record(file):
        manifest = read_manifest(file.parent)
        spoil(file)
        (file.parent / MANIFEST).unlink()
        write_manifest(file.parent, manifest)

    return spoil_and_record


def overwrite(share, data):
    def spoil(file):
        with file.open("r+b") as stream:
            stream.seek(int(file.stat().st_size * share))
            stream.write(data)

    return spoil


def blank_the_last_normalisation(file):
    graph = onnx.load(file.with_name("model.onnx"), load_external_data=False).graph
    tensor = next(each for each in graph.initializer if each.name.endswith("final_norm.weight"))
    place = onnx.external_data_helper.ExternalDataInfo(tensor)
    with file.open("r+b") as stream:
        stream.seek(place.offset)
        stream.write(bytes(place.length))


@pytest.mark.parametrize(
    ("name", "spoil", "problem"),
    [
        ("tokenizer.json", overwrite(0.5, b"qmd"), "tokenizer.json is not as it was written"),
        ("vocabulary/ids.npy", overwrite(0.5, b"qmd"), "ids.npy is not as it was written"),
        ("tokenizer.json", overwrite(1, b"more"), "has the wrong size"),
        (WEIGHTS_FILE, overwrite(0.5, bytes(1024)), f"{WEIGHTS_FILE} is not as it was written"),
        ("model.onnx", before_the_checksums(overwrite(0, bytes(1024))), "it does not load"),
        (WEIGHTS_FILE, before_the_checksums(blank_the_last_normalisation), "wrong answers to a probe"),
    ],
)
def test_doctor_finds_a_damaged_model(box, models, name, spoil, problem):
    folder = box.base / "models"
    spoil(copy_of(models.embedder, folder / models.embedder.spec.id, name))
    report = box.call("doctor", QMD_MODEL_DIR=str(folder))
    shutil.rmtree(folder)
    (damage,) = [line for line in report.out.splitlines() if line.startswith("✗")]
    assert report.status == 1
    assert problem in damage
    assert "Next: `qmd pull --refresh`, then `qmd embed -f`" in damage


def test_doctor_passes_the_default_models(box):
    report = box.ok("doctor").out
    assert report.count("✓ model cache") == 2
    assert "calibration" not in report


def test_copies_of_the_default_models_doubt_as_they_do(box, models):
    host = Host(box.base / "models")
    host.folder.mkdir()
    copies = {"QMD_MODEL_DIR": str(host.folder)}
    for model in models.both:
        spec = ModelSpec(model.spec.role, str(box.base / f"my-{model.spec.role}"))
        host.home(spec).symlink_to(model.location)
        copies[f"QMD_{spec.role.upper()}_MODEL"] = spec.source
    box.index({"MEMORY.md": "- The kiln is fired on Fridays.\n- The glaze needs more silica.\n"}, embed=True)
    box.ok("embed", **copies)
    assert "calibration" not in box.ok("doctor", **copies).out
    questions = "Who won the football match?", "When is the kiln fired?"
    replies = [box.json("memory_search", question, **copies) for question in questions]
    assert [reply["confidence"] for reply in replies] == ["low", "high"]
    assert replies == [box.json("memory_search", question) for question in questions]


def test_the_default_models_keep_their_ids(models):
    """Vectors and prepared models are stored under them."""
    assert [model.spec.id.rpartition("-")[2] for model in models.both] == ["565193a97c", "c65db275e9"]
