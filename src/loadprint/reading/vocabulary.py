"""The words of headers and flags, in English, German, French, Spanish, Dutch and Italian.

A word that ends in ``*`` stands for all that start so, and one that starts with ``*`` for all that
end so, which is how compounds such as "Netzbezug" are known.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple


class Unit(NamedTuple):
    name: str
    scale: float  # to kWh, or to kW
    power: bool


UNITS = {
    unit.name.lower(): unit
    for unit in (
        *(Unit(f"{p}Wh", 1e3**n, False) for n, p in enumerate(("", "k", "M", "G"), -1)),
        *(Unit(f"{p}W", 1e3**n, True) for n, p in enumerate(("", "k", "M", "G"), -1)),
        *(Unit(f"{p}J", 1e3**n / 3600, False) for n, p in enumerate(("", "k", "M", "G"), -1)),
    )
}

_WORDS = {
    # Columns that say whose a reading is, from the surest to the loosest.
    "point": "mpan* mprn mpr mpxn nmi cups ean esiid esi prm pdl pod zaehlpunkt* zahlpunkt* "
    "messpunkt* messlokation* marktlokation* malo melo icp lclid said sdp usagepoint servicepoint",
    "meter": "meter meters meterid meterno meternumber meternummer zaehler zahler zaehlernummer "
    "zahlernummer compteur contador medidor contatore misuratore serial device",
    "id": "id ids identifi* customer* client* kunde* klant* account* site* building* household* "
    "premise* contrat* contract* anlage* dataid name ref reference number nummer nr no",
    "time": "*date date* *datum *time time* ts dt *zeit zeit* *zeitpunkt *zeitraum horodat* "
    "fecha data ora dia jour tag dag giorno day *tijd tijd* period* periodo interval* epoch unix",
    "start": "start* begin* from von ab debut desde inicio van vanaf inizio dalle",
    "end": "end ends ending ended ende enddat* endtime endzeit* until to bis fin hasta tot eind* "
    "fine alle",
    "utc": "utc gmt zulu",
    "bookkeeping": "revis* updat* creat* modif* load*ed insert* receiv* publish* extract* version",
    "period": "hour hours hr he hora heure stunde uur ora period* interval* slot hh sp halfhour "
    "quarter quarto viertelstunde kwartier",
    "duration": "duration dauer duree duracion duur durata length pas resolution minutes",
    "zone": "timezone tz zeitzone fuseau tijdzone",
    "unit": "unit units uom *einheit unite unidad eenheid unita",
    "quality": "*status* qualit* kwaliteit calidad flag* method* metodo* valid* note notes "
    "remark* comment* messwert readtype stato",
    "estimated": "estim* substitut* interpol* *ersatz* geschat* geschaetzt schaetz* stimat* "
    "ricostruit* calculated reconstitu* projected rechnerisch est",
    "missing": "missing null fehlt fehlend* manquant* ausente ontbre* mancante",
    "channel": "channel* kanal canal* kanaal register* direction richtung sens obis* suffix "
    "stream flow richting",
    # What a column or a channel measures.
    "import": "import* bezug netzbezug strombezug energiebezug bezogen* delivered offtake "
    "afname levering soutir* prelev* entrante ae purchased forward",
    "use": "consum* *verbrauch* *verbruik *usage use used conso consomm* load demand last lastgang",
    "export": "export* *einspeis* received inject* inyec* teruglever* immess* immission* vertid* "
    "excedent* surplus* saliente feedin feed reverse returned ueberschuss* uberschuss*",
    "generation": "generat* generac* produ* erzeug* solar pv opwek* lieferung",
    "net": "net netto neto saldo",
    "value": "value* val valeur* valor* wert* messwert waarde volume* energ* *energie power "
    "*leistung puissance potencia potenza vermogen reading* read quantity menge electric* elec "
    "strom* stroom activ* attiva wirk* observed",
    "register": "*zaehlerstand* *zahlerstand* meterstand* stand cumul* kumul* acumul* "
    "accumulated register* index odometer",
    "total": "total* totaal gesamt* sum summe somme suma som subtotal",
    "tariff": "peak offpeak shoulder day night dag nacht tag jour nuit hochtarif niedertarif "
    "nebentarif ht nt hp hc pleines creuses punta llano valle normaal dal piek laag hoog low high "
    "controlled* general*",
    "gas": "*gas gas* gaz therm therms ccf mcf m3 cubic btu kbtu water wasser eau agua acqua "
    "gallons steam waerme* warme* fernw*",
    "other": "cost* kosten cout* coste costo price* preis* prix precio prijs prezzo tax vat "
    "charges betrag montant importe importo bedrag eur usd gbp aud chf pence cents "
    "reactiv* reattiv* reactief blind* *varh var kvar mvar va kva *vah apparent* schein* "
    "volt* spannung tension current amp* temp temperat* humid* weather co2 carbon emission* "
    "factor pf cos frequen* hz percent latitude longitude lat lon max maximum min minimum",
    "filler": "de der des du la le en in of the per del di van h avg average mean moyenne "
    "grid netz meter metered measured gemessen* real mains kilowatt hours interval* hourly min "
    "natural",
}
_PATTERNS = {
    role: re.compile("|".join(word.replace("*", r"\w*") for word in words.split()))
    for role, words in _WORDS.items()
}
# Numbered tariff registers and phases, which add up to the whole.
_PART = re.compile(r"(?:t|f|l|p|tarif+|rate|phase|fase)[1-6]|phase[abc]")
_SPELLED = [
    (re.compile(pattern, re.IGNORECASE), word)
    for pattern, word in (
        (r"kilowatt.?(hours?|stunden?|heures?|uur)|\bkw[ ·.*]h\b", " kwh "),
        (r"megawatt.?hours?", " mwh "),
        (r"watt.?hours?", " wh "),
        (r"\bkilowatts?\b", " kw "),
        (r"\bwatts?\b", " w "),
        (r"(kwh|mwh)", r" \1 "),
        (r"time.?zone", " timezone "),
        (r"off.?peak", " offpeak "),
        (r"read.?type", " readtype "),
        (r"(service|usage|metering|supply).?point", " servicepoint "),
        (r"puissance.de.charge|courbe.de.charge", " load "),
        (r"\b(tarif+|rate|phase|fase)[ _]?([1-6abc])\b", r" \1\2 "),
        (r"\ba\+|\+a\b|^(in|del|fwd|ai)$", " import "),
        (r"^(out|rec|rev|ae)$", " export "),
        (r"^r[ie]$", " reactive "),
        (r"\ba-(?!\w)|(?<!\w)-a\b|^as(?=[ _])", " export "),
        (r"[$€£%°]", " cost "),
    )
]
_OBIS = re.compile(r"(?<![\d.])(\d{1,2})\.(?:4|5|7|8|9|29)\.(\d)(?![\d.])")


@lru_cache(maxsize=65536)
def words(text: str) -> tuple[str, ...]:
    """The words of a header in plain lower case: "UsageKWh (Tag)" is usage, kwh and tag."""
    for pattern, word in _SPELLED:
        text = pattern.sub(word, text)
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text)
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return tuple(re.findall(r"[^\W_]+", plain.casefold()))


@lru_cache(maxsize=65536)
def _roles_of(word: str) -> frozenset[str]:
    found = {role for role, pattern in _PATTERNS.items() if pattern.fullmatch(word)}
    if "other" in found:
        found -= {"import", "value"}  # importe is money
    return frozenset(found | ({"tariff"} if _PART.fullmatch(word) else set()))


@lru_cache(maxsize=65536)
def roles(text: str) -> frozenset[str]:
    """What the words of a header or a flag stand for: the keys of the vocabulary above."""
    found = set[str]().union(*map(_roles_of, words(text)))
    if re.search(r"\d[ _-]?min", text, re.IGNORECASE) and not {"max", "cost"} & set(words(text)):
        found.discard("other")  # "15 min" is no minimum
    if obis := _OBIS.search(text):
        found.add({"1": "import", "2": "export", "16": "net"}.get(obis[1], "other"))
        found |= {"tariff"} if obis[2] != "0" else set()
    return frozenset(found)


def unknown_words(text: str) -> tuple[str, ...]:
    """What is left of a header without the vocabulary: perhaps a meter's name."""
    return tuple(w for w in words(_OBIS.sub("", text)) if not _roles_of(w) and w not in UNITS)


def unit_in(text: str) -> Unit | None:
    """The unit that a text names. A lone W or J counts in brackets or as the last word."""
    found = words(text)
    named = [UNITS[w] for w in found if w in UNITS and len(w) > 1]
    lone = re.search(r"[(\[]\s*(?:[ei]n )?([WJ])\s*[)\]]", text)
    letter = lone[1].lower() if lone else found[-1] if found else ""
    return named[-1] if named else UNITS.get(letter)


class Meaning(NamedTuple):
    """What a column or a channel holds."""

    flow: str  # "import", "export", or "other" for all that is not electrical energy
    part: str  # which tariff register or phase, where several add up; else empty
    spare: bool  # wanted only if the meter has nothing better, as a net or a total
    unit: Unit | None


_SUFFIX = re.compile(r"\b([EBQK])\d\b")  # Australia's channel names


@lru_cache(maxsize=65536)
def meaning(text: str) -> Meaning:
    found, unit = roles(text), unit_in(text)
    if (suffix := _SUFFIX.search(text)) and not any(w.isalpha() for w in unknown_words(text)):
        flow = {"E": "import", "B": "export"}.get(suffix[1], "other")
        return Meaning(flow, suffix[0], False, unit)
    if found & {"other", "gas"}:
        return Meaning("other", "", False, unit)
    outward = "export" in found or ("generation" in found and not found & {"import", "use"})
    # In "Import/Export" both meet in one signed column. In Dutch, "net" is the grid.
    net = {"import", "export"} <= found or ("net" in found and not found & {"import", "export"})
    parts = [w for w in words(text) if "tariff" in _roles_of(w)]
    obis = _OBIS.search(text)
    part = " ".join(parts) or (f"t{obis[2]}" if obis and obis[2] != "0" else "")
    spare = net or (not part and "total" in found) or (outward and "export" not in found)
    return Meaning("export" if outward and not net else "import", part, spare, unit)


def is_estimate(flag: str, header: str) -> bool:
    """Whether a quality flag marks a reading as estimated or substituted."""
    flag = flag.strip()
    if flag.lower() in ("1", "1.0", "true", "yes", "y", "x", "ja", "oui", "si"):
        return "estimated" in roles(header)
    if {"not", "nicht", "non", "no", "niet"} & set(words(flag)):
        return False
    coded = re.fullmatch(r"[ESF]\d{0,2}|L[23]|SUB", flag.upper())
    return bool(coded) or "estimated" in roles(flag)
