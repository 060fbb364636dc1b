"""Saved models open with the same answers for ever, and anything else is refused."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import loadprint as lp
from loadprint.models.file import FORMAT
from tests.product.freeze import KINDS, answers

SAVED = Path(__file__).parent / "saved"
NEWEST = SAVED / f"format-{FORMAT}"


@pytest.fixture(scope="module")
def fleet():
    return lp.read_fleet(SAVED / "readings.parquet")


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model"


def rewritten(kind, path, change):
    with zipfile.ZipFile(NEWEST / f"{kind}.loadprint") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_every_kind_is_frozen_in_the_newest_format():
    assert {path.stem for path in NEWEST.glob("*.loadprint")} == set(KINDS)


@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("*/*.loadprint")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_a_frozen_model_opens_whole_with_the_same_answers(path, fleet, scratch):
    expected = pl.read_parquet(path.with_suffix(".parquet"))
    lp.load_model(path).save(scratch)
    for model in (lp.load_model(path), lp.load_model(scratch)):
        assert_frame_equal(answers(model, fleet)[expected.columns], expected, abs_tol=2e-3)


def test_a_frozen_updatable_model_still_learns(fleet):
    model, _ = lp.update(lp.load_model(NEWEST / "updatable.loadprint"), fleet[:2], ["new", "new"])
    assert model.classify(fleet[:2])["label"].to_list() == ["new", "new"]


@pytest.mark.parametrize("method", ["auto", "h-tnpe-bayes", "selective-cart", "elm"])
def test_a_model_holds_no_meter_id_and_no_day(method, scratch):
    made = lp.simulate_fleet(12, 14, shares={"home": 1, "office": 1}, solar=0)
    fleet = lp.read_fleet(made.readings)
    lp.train(fleet, made.labels, method).save(scratch)
    with zipfile.ZipFile(scratch) as archive:
        content = b"".join(archive.read(name) for name in archive.namelist())
    assert b"M0000" not in content
    assert not any(
        day[:2].astype(kind).tobytes() in content for day in fleet.values for kind in "fd"
    )


@pytest.mark.parametrize(
    "content", [b"", b"meter_id,label\n", pickle.dumps(print), b"PK\x05\x06" + bytes(18)]
)
def test_a_foreign_file_is_refused(content, scratch):
    scratch.write_bytes(content)
    with pytest.raises(lp.InputError, match="not a loadprint model"):
        lp.load_model(scratch)


def edit_index(edit):
    def change(members):
        index = json.loads(members["model.json"])
        edit(index)
        members["model.json"] = json.dumps(index)

    return change


def test_a_newer_file_says_to_upgrade(scratch):
    rewritten("auto", scratch, edit_index(lambda index: index.update(format=FORMAT + 1)))
    with pytest.raises(lp.InputError, match="newer loadprint"):
        lp.load_model(scratch)


def test_a_file_can_name_no_code(scratch):
    rewritten("auto", scratch, edit_index(lambda index: index["model"].update(part="Path")))
    with pytest.raises(lp.InputError, match="damaged"):
        lp.load_model(scratch)
    pickled = io.BytesIO()
    np.save(pickled, np.array([print], dtype=object))
    rewritten("auto", scratch, lambda members: members.update({"0.npy": pickled.getvalue()}))
    with pytest.raises(lp.InputError, match="damaged"):
        lp.load_model(scratch)


@given(place=st.floats(0, 1, exclude_max=True), cut=st.booleans())
def test_a_damaged_file_is_refused_or_unharmed(place, cut, fleet, scratch):
    content = bytearray((NEWEST / "elm.loadprint").read_bytes())
    at = int(place * len(content))
    content[at] ^= 0x55
    scratch.write_bytes(content[:at] if cut else content)
    try:
        model = lp.load_model(scratch)
    except lp.InputError:
        return
    assert_frame_equal(model.classify(fleet), lp.classify(fleet, NEWEST / "elm.loadprint"))


@pytest.mark.parametrize(
    "kind", ["auto", "updatable", "selective-cart", "selective-lstm", "patterns"]
)
def test_any_array_of_the_wrong_shape_is_refused_or_harmless(kind, fleet, scratch):
    with zipfile.ZipFile(NEWEST / f"{kind}.loadprint") as archive:
        arrays = {n: np.load(archive.open(n)) for n in archive.namelist() if n.endswith(".npy")}
    refused = 0
    for name, array in arrays.items():
        shorter = io.BytesIO()
        np.save(shorter, array[..., :-1])
        rewritten(
            kind, scratch, lambda members, n=name, s=shorter: members.update({n: s.getvalue()})
        )
        try:
            assert answers(lp.load_model(scratch), fleet).height
        except lp.InputError:
            refused += 1
    assert refused > len(arrays) / 2
