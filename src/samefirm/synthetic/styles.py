"""What a pair of lists looks like: columns, habits, countries, noise, overlap and hard negatives."""

from dataclasses import asdict, dataclass

from samefirm.synthetic.vocabulary import Dice, load_locale

PLACE_COLUMNS = ("address", "city", "region", "postcode")
COLUMNS = ("name", *PLACE_COLUMNS, "country", "phone", "website", "email", "registration", "lat", "lon")


@dataclass(frozen=True)
class Habits:
    """The columns and habits of one list."""

    columns: tuple[str, ...] = ("name", "address", "country")
    blank: tuple[tuple[str, float], ...] = (("address", 0.03),)  # (column, share of cells left blank)
    whole_address: bool = True  # The address cell also holds the city, region and postcode.
    commas: bool = True
    capitals: float = 0.15  # Share of rows in capitals.
    abbreviated: float = 0.5  # Share of addresses with abbreviated words.
    country_codes: float = 1.0  # Share of countries given as a code.


@dataclass(frozen=True)
class Negatives:
    """The share of businesses that are each kind of near miss of another business."""

    branch: float = 0.07
    co_tenant: float = 0.05
    department: float = 0.02
    sister: float = 0.03
    twin: float = 0.02
    neighbour: float = 0.04
    namesake: float = 0.04
    shared_words: float = 0.03
    near_spelling: float = 0.02
    abroad: float = 0.01
    tenant: float = 0.0
    partner: float = 0.0
    public_body: float = 0.0
    generic_namesake: float = 0.0
    joint_venture: float = 0.0
    general_partner: float = 0.0
    person: float = 0.0


@dataclass(frozen=True)
class Style:
    """The default is the demo: name, one-column address and country, in several countries, moderately hard."""

    reference: Habits = Habits(blank=())
    records: Habits = Habits()
    locales: tuple[str, ...] = (
        "us",
        "in",
        "fr",
        "gb",
        "de",
        "es",
        "it",
        "nl",
        "br",
    )  # Files in data/, commonest first.
    kind: str = "registry"  # A key of KINDS.
    towns: int = 400  # In each locale.
    noise: float = 0.5  # From 0, where copies differ only by each list's habits, to 1.
    other_phone: float = 0.1  # Share of records that give another of the business's phone numbers.
    match_share: float = 0.75  # Share of records that have a reference.
    records_per_reference: float = 3.0  # Length of the record list over that of the reference list.
    ledger: float = 0.0  # Share of names that a ledger or bank has shortened.
    sold: float = 0.0  # Share of records that name a plant after another owner.
    fallback_points: float = 0.0  # Share of rows whose coordinates are only the town's.
    repeats: bool = True  # Whether a business may have several records.
    negatives: Negatives = Negatives()


@dataclass(frozen=True)
class Genre:
    """A kind of list: the sectors in it (commonest first), and what such lists tend to have."""

    sectors: str
    legal: float  # Share of names written with a legal form.
    layouts: tuple[str, ...]  # Keys of LAYOUTS.
    locales: str  # A key in data/common.txt.


LAYOUTS = {
    "names": "name",
    "country": "name country",
    "city": "name city region country",
    "line": "name address",
    "line+country": "name address country",
    "postal": "name address city region postcode",
    "guide": "name address city phone",
    "local": "name address postcode phone",
    "map": "name address city region postcode country phone website lat lon",
    "pins": "name address lat lon",
    "dots": "name lat lon",
    "town": "name city region",
    "door": "name address city",
    "contact": "name phone website email",
    "web": "name country website",
    "account": "name address city region postcode country phone website email",
    "legal": "name address city postcode country registration",
    "all": " ".join(COLUMNS),
}
KINDS = {
    "restaurants": Genre("food", 0.03, ("guide", "guide", "local", "postal", "map", "city"), "western"),
    "places": Genre(
        "shop food service health public food",
        0.08,
        ("map", "map", "account", "pins", "guide", "dots", "door"),
        "world",
    ),
    "companies": Genre("corporate corporate factory", 0.7, ("country", "country", "names", "city", "web"), "global"),
    "factories": Genre("factory", 0.85, ("line+country", "line+country", "line", "legal", "postal"), "exporters"),
    "programmes": Genre("public public health", 0.1, ("local", "local", "postal", "line", "town", "door"), "english"),
    "patents": Genre("corporate factory corporate public", 0.85, ("names", "names", "country", "city"), "global"),
    "vendors": Genre(
        "service factory corporate shop", 0.6, ("postal", "account", "all", "contact", "city", "town"), "western"
    ),
    "registry": Genre("service shop factory health corporate food", 0.65, ("line+country", "legal", "postal"), "world"),
}


_EVERY_NEAR_MISS = Negatives(
    sister=0.05,
    department=0.03,
    tenant=0.025,
    partner=0.015,
    public_body=0.08,
    generic_namesake=0.05,
    joint_venture=0.012,
    general_partner=0.012,
    person=0.02,
)


def random_style(seed: int) -> Style:
    """A style drawn from a wide range, so that many sets together cover most lists that people have."""
    dice = Dice(f"style {seed}")
    name = dice.pick(list(KINDS))
    kind = KINDS[name]
    columns = LAYOUTS[dice.pick(kind.layouts if dice.random() < 0.85 else list(LAYOUTS))].split()
    pool = load_locale("common")[kind.locales]
    others = [dice.favour(pool) for _ in range(dice.pick((0, 0, 2, 8, 25)))]
    locales = tuple(dict.fromkeys([pool[0] if dice.random() < 0.4 else dice.favour(pool), *others]))
    local = len(locales) == 1 and name in ("restaurants", "programmes", "places", "vendors")
    hardness = dice.pick((0.3, 0.6, 1.0, 1.0, 1.4))
    shares = {kind: share * hardness * 2 * dice.random() for kind, share in asdict(_EVERY_NEAR_MISS).items()}
    if "address" not in columns:
        shares["twin"] = shares["partner"] = 0.0
    if name == "places":
        shares["branch"] *= 2
        shares["department"] *= 3
    elif name in ("vendors", "registry", "companies", "patents") and dice.random() < 0.5:
        shares["branch"] = dice.pick((0.15, 0.3, 0.45))  # A buyer knows a firm by each office that has billed it.
    elif name == "factories":  # A plant has its grounds to itself.
        for neighbour in ("co_tenant", "tenant", "twin", "partner", "department", "sister"):
            shares[neighbour] *= 0.25
    repeats = dice.random() < 0.4
    return Style(
        reference=_random_side(dice, columns, name),
        records=_random_side(dice, columns, name),
        locales=locales,
        kind=name,
        towns=dice.pick((1, 1, 5, 40) if local else (5, 40, 400)),
        noise=dice.pick((0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9)),
        other_phone=dice.pick((0.02, 0.05, 0.1, 0.2, 0.33)),
        match_share=dice.pick((0.08, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95)),
        records_per_reference=dice.pick((0.5, 1.0, 2.0, 3.0) if repeats else (0.4, 0.7, 1.0, 1.0, 1.5)),
        ledger=dice.pick((0.0, 0.0, 0.03, 0.2)),
        sold=dice.pick((0.0, 0.05, 0.2)) if name == "factories" and "address" in columns else 0.0,
        fallback_points=dice.pick((0.0, 0.1, 0.4)),
        repeats=repeats,
        negatives=Negatives(**shares),
    )


def _random_side(dice: Dice, layout: list[str], kind: str) -> Habits:
    columns = set(layout)
    if dice.random() < 0.2:
        columns ^= {dice.pick(COLUMNS[1:-2]), dice.pick(COLUMNS[1:-2])}
    whole_address = dice.random() < (0.15 if columns & {"city", "postcode"} else 0.9)
    if whole_address and "address" in columns:
        columns -= {"city", "region", "postcode"}
    gaps = dice.pick((0.0, 0.03, 0.1, 0.3))
    often_blank = ("website", "email", "registration", "phone")
    kept = tuple(column for column in COLUMNS if column in columns)
    return Habits(
        columns=kept,
        blank=tuple((column, gaps * dice.random() * (2.5 if column in often_blank else 1)) for column in kept[1:]),
        whole_address=whole_address,
        commas=dice.random() < (0.4 if kind == "factories" else 0.85),
        capitals=dice.pick((0.0, 0.0, 0.1, 0.4, 1.0)),
        abbreviated=dice.pick((0.05, 0.5, 0.95)),
        country_codes=dice.pick((0.0, 0.7, 1.0, 1.0)),
    )
