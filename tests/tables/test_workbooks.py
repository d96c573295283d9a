import shutil
import subprocess

import openpyxl
import pytest
import xlsxwriter

from samefirm import SamefirmError
from samefirm.config import Config, load_config
from samefirm.tables import open_sources, read_table

COLUMNS = ["id", "name", "zip", "phone"]
ROWS = [("1001", "Okapi", "10009", "442079460000"), ("7", "NA", "", "")]


def workbook(path, formats=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell, format in dict(formats).items():
            sheet[cell].number_format = format
    book.save(path)
    return path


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
    path = workbook(tmp_path / "firms.xlsx", Data=[[], ["id", "name"], [1, "Okapi"], [], [1, "Brindle"]])
    with pytest.raises(SamefirmError, match="row 3 and row 5"):
        rows_of(path)


def test_sheets_whose_names_have_an_unknown_header_are_lists_too(tmp_path, rows_of):
    rows = [["Security", "Sum"], *([f"Okapi {letter} Ltd", 5] for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ")]
    assert len(rows_of(workbook(tmp_path / "one.xlsx", Cover=[["Read me"]], May=rows))) == 26
    with pytest.raises(SamefirmError, match="several sheets that could be the list: May, June"):
        rows_of(workbook(tmp_path / "two.xlsx", May=rows, June=rows))


def test_a_sheet_is_chosen_by_name_number_or_in_the_path(tmp_path, rows_of):
    path = workbook(tmp_path / "firms.xlsx", Ours=[["name"], ["Okapi"]], Theirs=[["name"], ["Brindle"]])
    assert rows_of(path, sheet="theirs") == rows_of(path, sheet=2) == rows_of(f"{path}#Theirs") == [("1", "Brindle")]
    sources = open_sources([f"{path}#Ours", f"{path}#Theirs"], Config())
    assert [source.name for source in sources] == ["firms#Ours", "firms#Theirs"]
    with pytest.raises(SamefirmError, match=r"no sheet Mine \(found: Ours, Theirs\)"):
        rows_of(path, sheet="Mine")


def test_several_sheets_that_could_be_the_list_need_a_choice(tmp_path, rows_of):
    summary, vendors = [["Vendor", "Spend"], ["Okapi", 5]], [["Vendor No", "Vendor", "City"], [1, "Okapi", "Leeds"]]
    path = workbook(tmp_path / "firms.xlsx", Summary=summary, Vendors=vendors, Codes=[["City", "Zip"], ["Leeds", 1]])
    with pytest.raises(SamefirmError, match=r"""could be the list: Summary, Vendors\. .*--sheet "Vendors".*'\*'"""):
        rows_of(path)


def test_all_sheets_can_be_one_list(tmp_path):
    east, west = [["id", "name"], [1, "Okapi"]], [["West"], ["Name", "City", "ID"], ["Brindle", "York", 2]]
    path = workbook(tmp_path / "firms.xlsx", Cover=[["Read me"]], East=east, West=west)
    (source,) = open_sources([path], load_config(sheet="*"))
    assert source.read().to_pylist() == [
        {"id": "1", "name": "Okapi", "City": "", "sheet": "East"},
        {"id": "2", "name": "Brindle", "City": "York", "sheet": "West"},
    ]
    assert source.reader.place(1) == "row 3 of sheet West"


def test_sheets_that_name_their_businesses_differently_are_not_stacked(tmp_path, rows_of):
    path = workbook(tmp_path / "firms.xlsx", Bought=[["Vendor"], ["Okapi"]], Sold=[["Customer"], ["Brindle"]])
    with pytest.raises(SamefirmError, match="give each as an input of its own"):
        rows_of(f"{path}#*")


def test_answers_are_read_from_the_sheet_that_has_them(tmp_path):
    path = workbook(tmp_path / "x.xlsx", Rows=[COLUMNS, ROWS[0]], Queue=[["pair", "decision"], ["p1", "same"]])
    assert read_table(path).to_pylist() == [{"pair": "p1", "decision": "same"}]


def saved_as(book, ending, folder):
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice")
    profile = f"-env:UserInstallation={(folder.parent / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", ending, "--outdir", folder / "saved", book]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    return folder / "saved" / f"{book.stem}.{ending}"


@pytest.fixture(scope="module")
def formatted(tmp_path_factory):
    rows = [["id", "name", "zip"], [1, "Okapi", 21341234], [1234567, '="Brin"&"dle"', 2134], [42, "Alder", 1.5]]
    formats = {"A2": "000000", "A3": "000000", "A4": '"V"0000', "B2": "000000", "C2": r"00000\-0000", "C3": "00000"}
    return workbook(tmp_path_factory.mktemp("books") / "firms.xlsx", formats, Data=rows)


@pytest.mark.parametrize("ending", ["xlsx", "ods", "xls"])
def test_what_a_spreadsheet_saved_is_read_as_it_is_shown(formatted, tmp_path, rows_of, ending):
    assert rows_of(saved_as(formatted, ending, tmp_path)) == [
        ("000001", "Okapi", "02134-1234"),
        ("1234567", "Brindle", "02134"),
        ("V0042", "Alder", "1.5"),
    ]


def test_a_formula_with_no_saved_value_is_an_error_naming_its_row(formatted, rows_of):
    with pytest.raises(SamefirmError, match="row 3: name is a formula with no saved value"):
        rows_of(formatted)


def test_a_zero_that_stands_in_for_a_formulas_value_is_no_value(tmp_path, rows_of):
    def save(*value):
        with xlsxwriter.Workbook(tmp_path / "firms.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_column("A1", ["name", "Okapi"])
            sheet.write_formula("A3", '="Brin"&"dle"', None, *value)
        return tmp_path / "firms.xlsx"

    assert rows_of(save("Brindle")) == [("1", "Okapi"), ("2", "Brindle")]
    with pytest.raises(SamefirmError, match="row 3: name is a formula"):
        rows_of(save())


def test_a_total_with_no_saved_value_is_set_aside(tmp_path, rows_of):
    rows = [["name", "spend"], ["Okapi", 5], ["Total", "=SUM(B2:B2)"], [None, "=B3"]]
    assert rows_of(workbook(tmp_path / "firms.xlsx", Data=rows)) == [("1", "Okapi")]


def test_large_amounts_keep_just_their_cents(tmp_path):
    amounts = ["8984290.21", "29726125.36", "-123456789.12", "98765432109.87", "668.69"]
    path = workbook(tmp_path / "spend.xlsx", Vendors=[("name", "spend"), *(("Okapi", float(one)) for one in amounts)])
    assert read_table(path)["spend"].to_pylist() == amounts


@pytest.mark.parametrize("ending", ["xlsx", "ods", "xls"])
def test_conditions_locales_currencies_and_merged_cells_are_read_in_every_format(tmp_path, ending):
    rows = [["name", "zip", "spend"], ["Okapi", 1067, 2.375], [None, 2134, -90000], ["Alder", 21341234, "1.000,50"]]
    either = r"[<=99999]00000;00000\-0000"
    formats = {"C3": "[$-407]00000", "C4": either, "C5": either, "D3": "#,##0.00 [$€-407]", "D4": "[$£-809]#,##0"}
    path = workbook(tmp_path / "firms.xlsx", formats, Cover=[["Hello"]], Data=[[], *([None, *row] for row in rows)])
    book = openpyxl.load_workbook(path)
    book["Data"].merge_cells("B3:B4")
    book.save(path)
    assert read_table(f"{saved_as(path, ending, tmp_path)}#Data").to_pydict() == {
        "name": ["Okapi", "Okapi", "Alder"],
        "zip": ["01067", "02134", "02134-1234"],
        "spend": ["2,375", "-90000", "1.000,50"],
        "spend currency": ["EUR", "GBP", ""],
    }


def test_text_that_looks_like_a_long_number_keeps_every_digit(tmp_path):
    rows = [("name", "order"), ("Okapi", "7300045678.000020"), ("Alder", 8984290.21), ("Elm", "1234567.123456789")]
    orders = read_table(workbook(tmp_path / "orders.xlsx", Data=rows))["order"].to_pylist()
    assert orders == ["7300045678.000020", "8984290.21", "1234567.123456789"]


@pytest.mark.parametrize("ending", ["xls", "xlsx"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'<?xml version="1.0"?><Workbook><Table></Table></Workbook>', r"is XML.*save it as \.xlsx"),
        (b"\xef\xbb\xbf\n<table><tr><td>name</td></tr></table>", r"is HTML.*save it as \.xlsx"),
        (b"MIME-Version: 1.0\nContent-Type: multipart/related", "is HTML"),
        (b"name\tcity\nOkapi\tLeeds\n", r"is a text file.*Rename it to firms\.txt"),
        ("name\tcity\n".encode("utf-16"), "is a text file"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"", "is empty"),
    ],
)
def test_a_file_that_only_has_a_workbooks_ending_is_told_what_it_is(tmp_path, ending, content, cause):
    (path := tmp_path / f"firms.{ending}").write_bytes(content)
    with pytest.raises(SamefirmError, match=cause) as error:
        read_table(path)
    assert "password" not in str(error.value)


@pytest.mark.parametrize(("format", "ending"), [("xls", "xlsx"), ("xlsx", "xls")])
def test_a_workbook_with_another_workbooks_ending_is_read(tmp_path, rows_of, format, ending):
    path = saved_as(workbook(tmp_path / "firms.xlsx", Data=[["name"], ["Okapi"]]), format, tmp_path)
    assert rows_of(path.rename(tmp_path / f"renamed.{ending}")) == [("1", "Okapi")]
