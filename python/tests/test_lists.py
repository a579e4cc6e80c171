"""Job lists as spreadsheets save them."""

import os
import shutil

import pyarrow.parquet
import pytest
from kit import batch, table

CLEAN = 'title,reference,distorted\n"Café, 1; 2",source.mkv,good.mp4\n007,source.mkv,small.mp4\n'


@pytest.fixture(scope="module")
def run(clips, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")

    def run(contents, *flags):
        (clips / "jobs.csv").write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return batch(clips / "jobs.csv", "--out", out, *flags), out

    return run


@pytest.fixture(scope="module")
def clean(run):
    rows = table(run(CLEAN)[1])
    assert [(row["title"], row["status"]) for row in rows] == [("Café, 1; 2", "ok"), ("007", "ok")]
    return rows


@pytest.mark.parametrize(
    ("contents", "flags"),
    [
        (
            '\ufeff"title";Reference; DISTORTED \r\n"Café, 1; 2";source.mkv;good.mp4\r\n007;source.mkv; small.mp4\r\n',
            [],
        ),
        ("Encodes, week 3,\n,,\n\n" + CLEAN.replace("\n007", "\n,,\n\n007") + ",,\n", []),
        ("distorted\treference\ttitle\rgood.mp4\tsource.mkv\tCafé, 1; 2\rsmall.mp4\tsource.mkv\t007\t\t", []),
        (CLEAN.replace("\n", ",\n"), []),
        (CLEAN.replace("007,", " 007 , "), []),
        (CLEAN.encode("utf-16"), ["--encoding=utf-16"]),
    ],
)
def test_it_gives_the_result_of_a_clean_one(run, clean, contents, flags):
    done, out = run(contents, *flags)
    assert done.returncode == 0 and table(out) == clean


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (CLEAN.encode("cp1252"), "--encoding"),
        ("source,encode\na,b\n", "no header with the columns reference and distorted; it starts with 'source,encode'"),
        ("reference,distorted\n", "has no jobs"),
        ("reference,distorted,Distorted\na,b,c\n", "two columns named distorted"),
        ("reference,distorted\na,b\nc, the film,d\n", "line 3"),
        ('reference,distorted,title\na,b,"open\nc,d,e\n', "after line 1"),
    ],
)
def test_or_a_message_that_names_the_cause(run, contents, cause):
    done, _ = run(contents)
    assert done.returncode == 1 and cause in done.stderr


def test_carried_columns_stay_text_and_lose_nothing(run):
    _, out = run("reference,distorted,status,note,note,gain\nsource.mkv,good.mp4,draft,=1+1,b,-3.5\n")
    [row] = table(out)
    assert [row[name] for name in ("input_status", "note", "input_note", "gain", "status")] == [
        "draft",
        "'=1+1",
        "b",
        "-3.5",
        "ok",
    ]
    assert pyarrow.parquet.read_table(out / "results.parquet")["note"].to_pylist() == ["=1+1"]


def test_the_table_never_replaces_the_list(tmp_path):
    (tmp_path / "results.csv").write_text(CLEAN)
    assert "would replace" in batch(tmp_path / "results.csv", "--out", tmp_path).stderr
    assert (tmp_path / "results.csv").read_text() == CLEAN


def test_names_beyond_ascii_are_found_in_any_locale(clips, tmp_path):
    shutil.copy(clips / "good.mp4", tmp_path / "é.mp4")
    (tmp_path / "jobs.csv").write_text("reference,distorted\né.mp4,é.mp4\n", encoding="utf-8")
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}
    assert batch(tmp_path / "jobs.csv", "--out", tmp_path, env=env).returncode == 0
    assert [(row["distorted"], row["status"]) for row in table(tmp_path)] == [("é.mp4", "ok")]
