"""What a store remembers of the options of earlier ingests."""

import shutil
from dataclasses import replace

import pytest

from samefirm import SamefirmError, Store
from samefirm.match.model import load_model
from samefirm.match.model.folder import save_model

LIST = "Key|Payee|Who|name|phone\n1|Okapi Freight|Ines Ruiz|north|937-555-2101"
CHOICES = {"columns": {"id": "Key", "name": "Payee", "phone": "none"}, "contacts": {"person": "Who"}}


def test_a_source_keeps_its_chosen_columns(shop):
    shop.ingest("erp", LIST, **CHOICES)
    assert shop.ingest("erp", LIST).repeat
    shop.ingest("erp", LIST + "\n2|Zorvane|Omar Haddad|south|937-555-2102")
    company = shop.store.show("erp:2")
    assert (company.fields, company.contacts[0].name) == ({"name": "Zorvane"}, "Omar Haddad")
    shop.ingest("crm", LIST)
    assert shop.store.show("crm:1").fields["name"] == "north"


def test_a_file_without_the_chosen_columns_goes_by_its_headers_and_the_choice_stays(shop):
    shop.ingest("erp", LIST, **CHOICES)
    shop.ingest("erp", "id|name\n2|Zorvane")
    shop.ingest("erp", "Key|Payee|name\n3|Tarnwick Tools|east")
    assert shop.names() == ["Okapi Freight", "Zorvane", "Tarnwick Tools"]


def test_a_new_choice_replaces_the_last_until_its_run_is_undone(shop):
    shop.ingest("erp", LIST, **CHOICES)
    run = shop.ingest("erp", LIST.replace("\n1|", "\n2|"), columns={"alias": "Payee"}).run
    assert shop.store.show("erp:2").sightings[-1].roles["name"] == ["name"]
    shop.store.undo(run=run)
    assert shop.ingest("erp", LIST).repeat


def test_a_store_keeps_its_model_until_it_is_told_to_forget(shop):
    (folder := shop.folder / "model").mkdir()
    save_model(replace(load_model(), spellings={"शर्मा": "okapi"}), folder.joinpath)
    path, shop.store = shop.store.path, Store(shop.store.path, model=folder)
    shop.ingest("erp", "name\nOkapi Zorvane")
    assert Store(path).lookup("शर्मा Zorvane").status == "resolved"
    shutil.rmtree(folder)
    with pytest.raises(SamefirmError, match="which is gone"):
        Store(path).lookup("Okapi")
    Store(path).rebuild(forget_rules=True)
    assert Store(path).lookup("शर्मा Zorvane").status != "resolved"
