import pytest

import samefirm

OTHERS = ["Marlpit Logistics Ltd", "Tarnwick Dental Care Ltd", "Zorvane Software Ltd"]


@pytest.mark.parametrize("is_reference", [True, False])
def test_each_of_several_former_names_counts_as_a_lone_one_does(is_reference):
    def score(former_names):
        renamed = {"name": ["Okapi Tools Ltd", *OTHERS], "former name": ["\n".join(former_names), "", "", ""]}
        old = {"name": ["Fenwold Hardware Ltd"]}
        lists = (renamed, [old]) if is_reference else (old, [renamed])
        (link,) = samefirm.link(*lists, grain="company").links().to_pylist()
        assert "same name under an alias" in link["reason"]
        return link["score"]

    several = score(["Quillon Nominees Ltd", "Fenwold Hardware Ltd", "Brindle Trading Ltd"])
    assert several == pytest.approx(score(["Fenwold Hardware Ltd"]), abs=0.05)
