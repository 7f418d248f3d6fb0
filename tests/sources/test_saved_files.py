"""A file as people save it gives the clean file's cohort, or a message that names the cause."""

import gzip
import re
from pathlib import Path

import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import dementia_kit
from dementia_kit import InputError
from dementia_kit.sources import limits
from dementia_kit.sources.description import Source
from tests.making import SOURCE, clinic, cohort_of, source

TABLE = clinic(20)
CLEAN = TABLE.write_csv()
PLAIN = {"person": "id", "time": {"column": "t", "unit": "years"}, "variables": {"x": {}}}


def built(tmp_path, text, described=None, encoding="utf-8", **options):
    (tmp_path / "visits.csv").write_bytes(text.encode(encoding))
    return dementia_kit.build_cohort(
        tmp_path / "visits.csv", source=Source.model_validate(described) if described else source(), **options
    )


def dated(form):
    return TABLE.write_csv(date_format=form)


SAVED = {
    "tabs": TABLE.write_csv(separator="\t"),
    "semicolons and decimal commas": TABLE.write_csv(separator=";", decimal_comma=True),
    "a BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "every cell quoted": TABLE.write_csv(quote_style="always"),
    "upper-case headings and levels": TABLE.with_columns(pl.col("dx").str.to_uppercase()).rename(str.upper).write_csv(),
    "stray spaces": CLEAN.replace(",", " , "),
    "empty rows": CLEAN.replace("\n", "\n\n" + "," * (TABLE.width - 1) + "\n", 3),
    "a title": "Memory clinic export\n\n" + CLEAN,
    "rows and columns out of order": TABLE.reverse().select(reversed(TABLE.columns)).write_csv(),
    "a row twice": CLEAN + CLEAN.splitlines()[3],
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%Y"),
    "month names": dated("%d-%b-%Y"),
    "Korean dates": dated("%Y년 %m월 %d일"),
    **{
        f"missing as {word!r}": CLEAN.replace(",99.0,", f",{word},")
        for word in ("", "NA", "n/a", "#N/A", ".", "NULL", "-")
    },
}


@pytest.mark.parametrize("how", SAVED)
def test_text_saved_another_way_gives_the_same_cohort(tmp_path, how):
    assert built(tmp_path, SAVED[how]).digest == cohort_of(TABLE).digest


@pytest.mark.parametrize("suffix", ["csv.gz", "parquet", "xlsx", "sav", "dta", "xpt"])
def test_another_format_gives_the_same_cohort(tmp_path, suffix):
    path, frame = tmp_path / f"visits.{suffix}", TABLE.with_columns(pl.col(pl.Date).cast(pl.String)).to_pandas()
    coded = frame.assign(dx=frame.dx.map({"normal": 1, "mci": 2, "dementia": 3}))
    labels = {"variable_value_labels": {"dx": {1: "Normal", 2: "MCI", 3: "Dementia"}}}
    {
        "csv.gz": lambda: path.write_bytes(gzip.compress(CLEAN.encode())),
        "parquet": lambda: TABLE.write_parquet(path),
        "xlsx": lambda: TABLE.write_excel(path),
        "sav": lambda: pyreadstat.write_sav(
            coded.replace({"MMSE": {99: -7}}), path, missing_ranges={"MMSE": [-7]}, **labels
        ),
        "dta": lambda: pyreadstat.write_dta(coded, path, **labels),
        "xpt": lambda: pyreadstat.write_xport(frame, path),
    }[suffix]()
    assert cohort_of(path).digest == cohort_of(TABLE).digest == cohort_of(TABLE.to_pandas()).digest


def test_a_sheet_is_chosen_by_name_and_late_text_in_it_is_never_dropped(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for name, last in (("old", 5), ("new", "refused")):
            sheet = book.add_worksheet(name)
            for number, row in enumerate(
                [["id", "t", "x"], *([person, 0, 1] for person in range(1200)), ["z", 0, last]]
            ):
                sheet.write_row(number, 0, row)
    described = Source.model_validate(PLAIN)
    assert dementia_kit.build_cohort(tmp_path / "book.xlsx", source=described, sheet="old").visits["x"][-1] == 5
    for sheet, message in ((None, "--sheet"), ("new", "found 'refused'")):
        with pytest.raises(InputError, match=message):
            dementia_kit.build_cohort(tmp_path / "book.xlsx", source=described, sheet=sheet)


def test_korean_headings_and_levels_need_only_the_encoding_that_the_error_names(tmp_path):
    text, described = "환자번호,검사일,진단,성별\n가1,2020-01-15,경도인지장애,여\n가1,2021-01-15,치매,여\n", {}
    (tmp_path / "k.csv").write_bytes(text.encode("cp949"))
    with pytest.raises(InputError, match="--encoding cp949"):
        dementia_kit.build_cohort(tmp_path / "k.csv", source="smc", **described)
    visits = dementia_kit.build_cohort(tmp_path / "k.csv", source="smc", encoding="cp949").visits
    assert visits.select("person", "status", "female").rows() == [("가1", "aMCI", 1), ("가1", "dementia", 1)]


def test_a_numeric_level_or_code_is_the_same_however_its_number_is_written(tmp_path):
    described = PLAIN | {"variables": {"x": {"kind": "category", "levels": [0.5, 1], "missing": [-4]}}}
    cohort = built(tmp_path, "id;t;x\na;0;0,50\na;1;5.0E-01\na;2;1.0\na;3;−4\n", described)
    assert cohort.visits["x"].to_list() == ["0.5", "0.5", "1", None]


def test_an_ambiguous_date_names_the_setting_that_settles_it(tmp_path):
    text, described = "id,t,x\na,03/04/2015,1\na,03/05/2015,1\n", PLAIN | {"time": {"column": "t", "unit": "date"}}
    with pytest.raises(InputError, match="--date-order"):
        built(tmp_path, text, described)
    assert [
        built(tmp_path, text, described, date_order=order).visits["years"][1] * 365.25 for order in ("dmy", "mdy")
    ] == pytest.approx([30, 1])


def test_ids_stay_as_typed_and_a_late_half_stays_a_half(tmp_path):
    ids = ["007", "7", "7.0", "12345678901234567890", "12345678901234567891"]
    text = (
        "id,t,x\n" + "".join(f"p{number},0,1\n" for number in range(30_000)) + "".join(f"{one},0,0.5\n" for one in ids)
    )
    assert sorted(built(tmp_path, text, PLAIN).visits.filter(x=0.5)["person"]) == sorted(ids)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,t\na,0\n", "found no column x"),
        ("id,t,x\n", "nobody is left"),
        ("", "is empty"),
        ("id,t,x\na,0,1\n,1,2\n", "line 3: the row has no person"),
        ("id,t,x\na,0,inf\n", "line 2, column x: found 'inf', expected a number"),
        ("id,t,x\na,0,1\na,0,2\n", "two rows for a at time 0.0, which differ in x(.|\n)*--conflicts drop"),
        ("id,t,x\na,0,1,5\n", "line 2: found 4 cells"),
        ('id,t,x\na,0,"1,234"\n', "--decimal"),
        ("id,t,x\n1.23457E+15,0,1\n", "rounded these ids"),
        ("id,t,x,X\na,0,1,2\nA,1,1,2\n", "differ only in letter case"),
        ("id,t,x\n" + "".join(f"a,{visit / 10},1\n" for visit in range(501)), "the limit is 500"),
        ("id,t,x\na,0," + "1" * 10_001, "the limit is 10,000"),
        ("id,t,x" + ",y" * 20_000 + "\n", "the limit is 20,000"),
    ],
    ids=range(13),
)
def test_a_faulty_table_gets_a_message_that_names_the_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        built(tmp_path, text, PLAIN)


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**16)
    (tmp_path / "big.csv.gz").write_bytes(gzip.compress(b"id,t,x\n" + b"a,0,1\n" * 10**6))
    with pytest.raises(InputError, match="once unpacked"):
        dementia_kit.build_cohort(tmp_path / "big.csv.gz", source=Source.model_validate(PLAIN))


def test_one_message_lists_every_column_with_a_value_out_of_range(dkit, files):
    TABLE.with_columns(MMSE=41, age=300).write_csv("bad.csv")
    dkit("build-cohort visits.csv --source source.toml")
    said = dkit("build-cohort bad.csv --source source.toml", status=2)
    assert "bad.csv, line 2, column MMSE: found 41, expected 0 to 30" in said and "column age: found 300" in said
    assert "--out-of-range missing" in said and dementia_kit.Cohort.load("cohort").people.height == 50


def test_a_table_of_people_and_a_file_of_scans_join_the_visits():
    people = TABLE.select("id", "site", "driver", "job", "died", "ended").unique()
    scans = TABLE.select("id", "seen", "volume")
    assert cohort_of([TABLE.drop(*people.columns[1:], "volume"), people, scans]).digest == cohort_of(TABLE).digest


def test_a_pandas_index_is_read_as_columns():
    assert cohort_of(pd.DataFrame(TABLE.to_pandas()).set_index(["id", "seen"])).digest == cohort_of(TABLE).digest


SCRAPS = [
    "",
    ",",
    ";",
    '"',
    "\n",
    "\0",
    "=",
    "[",
    "{",
    "'",
    "-1",
    "1e999",
    "NaN",
    "é",
    "#",
    " true",
    "sql",
    "9" * 30,
    "\\",
]
DAMAGE = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(SCRAPS)), max_size=3)


@settings(max_examples=150)
@given(DAMAGE, DAMAGE, st.booleans())
def test_a_damaged_table_or_description_ends_in_a_cohort_or_a_message(dkit, table_damage, source_damage, either):
    def damaged(text, damage):
        for place, cut, scrap in damage:
            text = text[: int(place * len(text))] + scrap + text[int(place * len(text)) + cut :]
        return text

    Path("t.csv").write_text(damaged(TABLE.head(12).write_csv(), table_damage * either))
    Path("s.toml").write_text(damaged(SOURCE + 'twice = { sql = "MMSE * 2 + noise" }\n', source_damage * (not either)))
    for command in (
        lambda: dementia_kit.build_cohort("t.csv", source="s.toml").visits,
        lambda: dementia_kit.inspect("t.csv").columns,
    ):
        try:
            assert command().height
        except InputError as error:
            assert re.search(r"\w+ \w+", str(error))
