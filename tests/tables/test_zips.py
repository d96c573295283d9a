import gc
import tempfile
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from samefirm import SamefirmError
from samefirm.config import Config
from samefirm.tables import open_sources

TEXT = "id,name\n1,Élan\n2,Okapi\n"


@pytest.fixture
def pack(tmp_path):
    def pack(files):
        with ZipFile(path := tmp_path / "firms.csv.ZIP", "w", ZIP_DEFLATED) as packed:
            for name, content in files.items():
                packed.writestr(name, content)
        return path

    return pack


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_zip_is_read_as_its_one_table(pack, rows_of, encoding):
    path = pack({"data/firms.csv": TEXT.encode(encoding), "__MACOSX/._firms.csv": "x", "README.txt": "x"})
    assert rows_of(path, encoding=encoding) == [("1", "Élan"), ("2", "Okapi")]


def test_the_unpacked_copy_goes_with_its_reader(pack, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (source,) = open_sources([pack({"firms.csv": TEXT})], Config())
    assert (source.name, len(source.read()), len(list(tmp_path.glob("samefirm-*")))) == ("firms", 2, 1)
    del source
    gc.collect()
    assert not list(tmp_path.glob("samefirm-*"))


@pytest.mark.parametrize("files", [{"a.csv": TEXT, "b.csv": TEXT}, {"a.xml": "<a/>"}, {}])
def test_a_zip_without_exactly_one_table_is_refused(pack, rows_of, files):
    with pytest.raises(SamefirmError, match=f"holds {', '.join(files) or 'nothing'}, and"):
        rows_of(pack(files))


@pytest.mark.parametrize("cut", [slice(-40, None), slice(20_000, 20_004)])
def test_a_damaged_zip_is_refused(pack, rows_of, cut):
    path = pack({"firms.csv": "name\n" + "".join(f"Firm {number**3}\n" for number in range(50_000))})
    data = bytearray(path.read_bytes())
    data[cut] = bytes(len(data[cut]))
    path.write_bytes(data)
    with pytest.raises(SamefirmError, match=r"firms\.csv\.ZIP"):
        rows_of(path)


def test_only_the_needed_columns_of_a_register_are_read(save):
    text = "CompanyName, CompanyNumber,RegAddress.PostCode,Accounts.AccountCategory,Returns.NextDueDate,Spend\n"
    path = save(text + "OKAPI LTD,04417265,LS1 4AP,FULL,,5\nALDER LTD,07730918,LS7 2QT\n")
    (source,) = open_sources([path], Config(carry=("Accounts.AccountCategory",)))
    assert source.roles["id"] == ["CompanyNumber"]
    assert [list(row.values())[3:] for row in source.read().to_pylist()] == [["FULL", "5", "GB"], ["", "", "GB"]]


def test_a_registers_headers_may_have_lost_their_case_and_points(save, rows_of):
    path = save("siren,denominationunitelegale,NOM_UNITE_LEGALE,etatadministratifunitelegale\n016750697,,ROUX,C\n")
    assert rows_of(path)[0][:5] == ("016750697", "ROUX", "FR", "016750697", "inactive")


def test_a_footer_below_an_extract_of_a_register_is_set_aside(save, rows_of):
    path = save("CompanyName,CompanyNumber,RegAddress.PostCode\nOKAPI LTD,04417265,LS1 4AP\n(1 row),,\n")
    assert [row[:2] for row in rows_of(path)] == [("04417265", "OKAPI LTD")]


def test_relationships_are_no_list(save, rows_of):
    path = save("Relationship.StartNode.NodeID,Relationship.EndNode.NodeID,Relationship.RelationshipType\nA,B,C\n")
    with pytest.raises(SamefirmError, match="Give it to dedupe --register"):
        rows_of(path)
