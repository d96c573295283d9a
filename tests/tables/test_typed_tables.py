import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from samefirm import SamefirmError
from samefirm.config import Config
from samefirm.tables import open_sources

COLUMNS = {"id": [1001, 7], "name": ["Okapi", "NA"], "zip": [10009.0, None], "phone": [442079460000.0, float("nan")]}
ROWS = [("1001", "Okapi", "10009", "442079460000"), ("7", "NA", "", "")]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("make", [pa.table, pd.DataFrame, pl.DataFrame, dict])
def test_numbers_in_memory_read_as_a_person_would_type_them(rows_of, make):
    assert rows_of(make(COLUMNS)) == ROWS


def test_parquet_reads_like_a_table_in_memory(tmp_path, rows_of):
    parquet.write_table(pa.table(COLUMNS), tmp_path / "firms.parquet")
    assert rows_of(tmp_path / "firms.parquet") == ROWS


def test_pandas_may_have_a_named_index_categories_and_mixed_columns(rows_of):
    frame = pd.DataFrame({"id": ["a", "b"], "name": pd.Categorical(["Okapi", None]), "zip": [2134, "SW1"], 5: [1, 2]})
    assert rows_of(frame.set_index("id")) == [("a", "Okapi", "2134"), ("b", "", "SW1")]


def test_lists_categories_and_binary_columns_become_text(rows_of):
    frame = pl.DataFrame({"name": ["Okapi"], "phones": [["1", "2"]], "shape": [b"\xff"], "city": [None]})
    assert rows_of(frame.cast({"name": pl.Categorical})) == [("1", "Okapi", "", "1, 2")]


def test_a_workbook_may_have_a_cover_a_title_and_empty_rows(tmp_path, rows_of):
    rows = [
        [],
        [None, "Suppliers"],
        [None, *COLUMNS],
        [None, 1001, "Okapi", 10009.0, 442079460000],
        [],
        [None, 7, "NA"],
    ]
    path = workbook(tmp_path / "firms.xlsx", Empty=[], Cover=[["Read me"]], Data=rows)
    assert rows_of(path) == ROWS
    assert open_sources([path], Config())[0].describe().startswith("firms (sheet Data, headers in row 3): ")


def test_a_repeated_id_in_a_workbook_names_the_rows_as_the_spreadsheet_does(tmp_path, rows_of):
    path = workbook(tmp_path / "firms.xlsx", Data=[[], ["id", "name"], [1, "A"], [], [1, "B"]])
    with pytest.raises(SamefirmError, match="row 3 and row 5"):
        rows_of(path)


def test_a_sheet_is_chosen_by_name_number_or_in_the_path(tmp_path, rows_of):
    path = workbook(tmp_path / "firms.xlsx", Ours=[["name"], ["Okapi"]], Theirs=[["name"], ["Brindle"]])
    assert rows_of(path) == [("1", "Okapi")]
    assert rows_of(path, sheet="theirs") == rows_of(path, sheet=2) == rows_of(f"{path}#Theirs") == [("1", "Brindle")]
    sources = open_sources([f"{path}#Ours", f"{path}#Theirs"], Config())
    assert [source.name for source in sources] == ["firms#Ours", "firms#Theirs"]
    with pytest.raises(SamefirmError, match=r"no sheet Mine \(found: Ours, Theirs\)"):
        rows_of(path, sheet="Mine")


@pytest.mark.parametrize("name", ["firms.xlsx", "firms.parquet", "firms.json"])
def test_a_damaged_or_foreign_file_is_an_error_naming_it(save, rows_of, name):
    with pytest.raises(SamefirmError, match=f"{name}.* cannot be read"):
        rows_of(save("id,name\n", name))


def test_what_is_no_table_is_refused(tmp_path, rows_of):
    for input, message in [(42, "must be a path"), (tmp_path, "is a folder"), (tmp_path / "x.csv", "There is no file")]:
        with pytest.raises(SamefirmError, match=message):
            rows_of(input)
