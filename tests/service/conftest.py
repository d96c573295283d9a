import shutil

import pyarrow as pa
import pytest

from samefirm import Store
from samefirm.service.app import create_app

TOKEN = "correct-horse+battery/staple="
ACCOUNTS = ("DE89 3704 0044 0532 0130 00", "5512098734", "GB29NWBK60161331926819")
COLUMNS = ("Vendor No", "Name", "Street", "City", "State", "Phone", "Website", "Tax ID", "Bank Account", "Notes")
VENDORS = [
    ("1001", "Brindle Manufacturing, Inc.", "408 Third Street", "Dayton", "OH", "(937) 461-0142", "brindlemfg.com"),
    ("1002", "Tarnwick Joinery LLC", "145 Mill Lane", "Albany", "NY", "", "tarnwickjoinery.com", "", ACCOUNTS[1]),
    ("1003", "Okapi Freight Inc", "400 Harbor Boulevard", "Tacoma", "WA", "", "okapifreight.com", "91-4512876"),
    ("1004", "Quillfeather Bakery", "4 Orchard Way", "Salem", "OR", "", "", "", ACCOUNTS[0], "a private note"),
    ("1005", f"Zorvane Software pay to {ACCOUNTS[2]}", "620 Ferris Blvd", "Austin", "TX", "", "zorvane.io"),
    ("a//b?c", "<img src=x onerror=alert(1)> & Sons", "9 Elm Street", "<b>Boise</b>", "ID"),
]


def vendor_table(rows):
    return pa.Table.from_pylist([dict(zip(COLUMNS, (*row, *[""] * len(COLUMNS)), strict=False)) for row in rows])


@pytest.fixture(scope="session")
def vendors():
    """Makes a table of vendors from rows that may end early."""
    return vendor_table


@pytest.fixture(scope="session")
def token():
    return TOKEN


@pytest.fixture(scope="session")
def accounts():
    return ACCOUNTS


@pytest.fixture(scope="session")
def filled(tmp_path_factory):
    path = tmp_path_factory.mktemp("service") / "firms.db"
    Store(path).ingest(vendor_table(VENDORS), "erp")
    return path


@pytest.fixture
def store(filled, tmp_path):
    return Store(shutil.copyfile(filled, tmp_path / "firms.db"))


@pytest.fixture
def stranger(store):
    """A client without the token."""
    return create_app(store, TOKEN, store).test_client()


@pytest.fixture
def client(stranger):
    client = stranger.application.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {TOKEN}"
    return client


@pytest.fixture
def id_of(store):
    return lambda row: store.show(f"erp:{row}").id
