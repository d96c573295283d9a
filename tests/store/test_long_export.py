from samefirm.synthetic import duplicated_list


def test_an_export_in_pieces_and_through_a_file_is_the_same(shop, monkeypatch):
    rows, _ = duplicated_list(300, 0, rows_per_company=5)
    shop.store.ingest(rows[:100], "erp")
    shop.store.ingest(rows[100:200].drop_columns("phone"), "crm")
    shop.store.ingest(rows[200:], "erp")
    whole = shop.files()
    assert whole["contacts"] and whole["provenance"] and shop.store.stats().quarantined
    for module in ("export", "sightings"):
        monkeypatch.setattr(f"samefirm.store.{module}._ROWS_AT_ONCE", 7)
    monkeypatch.setattr("samefirm.tables.spill.ROWS_IN_MEMORY", 11)
    monkeypatch.setattr("samefirm.results.clustered.piece_rows", lambda _rows: 13)
    assert shop.files() == whole
