"""Company and tax numbers, as tokens `country:kind:number`.

Two numbers can contradict each other only if they are of one kind, so a firm's VAT number must not be of the kind of
its company number. The kind comes from the number's shape and country, never from a label that one source may omit.
"""

import pyarrow as pa
import pyarrow.compute as pc

from samefirm.normalize.cells import join_items, plain_numbers, rewrite, split_items

_LABEL = (
    r"(?:\b(?:vat|tva|iva|btw|ust|idnr|uid|mwst|gst|gstin|pan|cin|lei|f?ein|tin|tax|duns|siren|siret|rcs(?: [a-z]{3,})?"
    r"|cnpj|cif|nif|nip|krs|rfc|kvk|cvr|abn|acn|crn|company|reg|registration|org|id|nr|number|p\.? ?iva)\b\W*)+"
    r"(?:no\b)?|\bno\.|^[a-z .-]{3,}:"
)
_PLACEHOLDER = r"^(?:\D*(?:0*|0*9{5,}|1{6,})|\D*|0*\d{1,2}|1234567890|.{31,})$"
_VAT_PREFIX = "at|be|bg|cy|cz|de|dk|ee|es|fi|fr|gb|hr|hu|ie|it|lt|lu|lv|mt|nl|no|pl|pt|ro|se|si|sk"

# Each rule rewrites `country number`. The first that fits leaves no space behind, so no later one fits.
_SELF_EVIDENT = (
    (r"^\w* \D*(hr[ab])0*(\d{1,6})\D*$", r"de:\1:\2"),
    # A firm has a GSTIN in each state, and all of them hold its PAN.
    (r"^\w* (?:\d\d?)?([a-z]{5}\d{4}[a-z])(?:\w{3})?$", r"in:pan:\1"),
    (r"^\w* ([lu]\d{5}[a-z]{2}\d{4}[a-z]{3}\d{6})$", r"in:cin:\1"),
    (r"^\w* (\w{18}\d\d)$", r":lei:\1"),
    (r"^\w* che(\d{9})\D*$", r"ch:uid:\1"),
    (r"^\w* (?:el|gr)0*(\d{8,9})$", r"gr:vat:\1"),
    (rf"^\w* ({_VAT_PREFIX})0*([a-z]{{0,2}}\d{{7,12}}(?:[a-z]\w{{0,2}})??)(?:mva)?$", r"\1:vat:\2"),
)
_LEADING_ZEROS = (" 0+", " ")  # Spreadsheets drop them, so they must not decide the kind.
_BY_COUNTRY = {
    "at": [(r"(u\d{8})", "vat")],
    "be": [(r"(\d{9,10})", "vat")],
    "br": [(r"(\d{3,8})\d{6}", "cnpj"), (r"(\d{1,8})", "cnpj")],  # The last six digits name a branch.
    "de": [(r"(\d{9})", "vat")],
    "dk": [(r"(\d{8})", "vat")],
    "es": [(r"([a-z]\d{7}\w)", "vat")],
    "fi": [(r"(\d{7,8})", "vat")],
    "fr": [(r"(\d{7,9})(?:\d{5})?", "siren")],  # A SIRET is the SIREN and five digits for the site.
    "gb": [(r"(\d{9})", "vat"), (r"(\d{1,8}|[a-z]{2}\d{6})", "company")],
    "gr": [(r"(\d{8,9})", "vat")],
    "it": [(r"(\d{8,11})", "vat")],
    "jp": [(r"t?(\d{13})", "company")],
    "nl": [(r"(\d{7,9}b\d\d)", "vat")],
    "no": [(r"(\d{9})(?:mva)?", "vat")],
    "pl": [(r"(\d{10})", "vat"), (r"(\d{8,9})", "regon")],
    "pt": [(r"(\d{9})", "vat")],
    "us": [(r"(\d{8,9})", "ein")],
}
_BY_SHAPE = (
    (r"^(\w*) (\d{1,8})$", r"\1:short:\2"),
    (r"^(\w*) (\d{9,10})$", r"\1:medium:\2"),
    (r"^(\w*) (\d+)$", r"\1:long:\2"),
    (r"^(\w*) ([a-z]+)0*(\d+)$", r"\1:prefixed:\2\3"),
    (r"^(\w*) (\w+)$", r"\1:mixed:\2"),
)


def registrations(values: pa.StringArray, countries: pa.StringArray) -> pa.StringArray:
    """Each cell's numbers. The country is the one that the number itself shows, else the row's, which may be ""."""
    items, rows = split_items(plain_numbers(values), r"[,|\n]| / ")
    numbers = rewrite(pc.ascii_trim_whitespace(items), (_LABEL, ""), (r"[^a-z0-9]+", ""))
    real = pc.invert(pc.match_substring_regex(numbers, _PLACEHOLDER))
    numbers, rows = numbers.filter(real), rows.filter(real)
    countries = countries.take(rows)
    national = [
        (f"^{country} {pattern}$", rf"{country}:{kind}:\1")
        for country in pc.unique(countries).to_pylist()
        for pattern, kind in _BY_COUNTRY.get(country, ())
    ]
    tokens = rewrite(
        pc.binary_join_element_wise(countries, numbers, " "), *_SELF_EVIDENT, _LEADING_ZEROS, *national, *_BY_SHAPE
    )
    return join_items(tokens, rows, len(values))
