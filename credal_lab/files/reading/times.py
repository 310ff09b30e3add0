"""Times of day and durations as numbers of hours, and the dates of statistical programs."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from credal_lab.files.reading.grid import flags, matches
from credal_lab.files.reading.table import quoted
from evcore.data.table import Declaration

_TIME = (
    r"(?:(?P<days>-?[0-9]{1,6}) days?,? \+?)?(?P<minus>-?)(?P<hours>[0-9]{1,7}):(?P<minutes>[0-5][0-9])"
    r"(?::(?P<seconds>[0-5][0-9]))?(?:[.,](?P<fraction>[0-9]{1,9}))?"
    r"(?:[ \x{202f}]?(?P<half>[AaPp])\.?[Mm]\.?)?"
)
_SPSS_EPOCH = "1582-10-14"
_SAS_AND_STATA_EPOCH = "1960-01-01"
_DAY = 86_400
# For each program, the patterns of its formats, and how many seconds one stored unit is.
_DURATION_FORMATS = {
    "SPSS": {r"[DM]?TIME[0-9.]*": 1.0},
    "SAS": {r"(TIME(AMPM)?|TOD|HHMM|MMSS|HOUR|(E|B|IS)8601TM|NLTIME)[0-9.]*": 1.0},
    "Stata": {r"%-?t[cC]\+?(HH|Hh|hH|hh)[^DdNnYyJj]*": 0.001},
}
_DATE_FORMATS = {
    "SPSS": {r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[0-9.]*": 1.0},
    "SAS": {
        r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)"
        r"|(E|B|IS)8601D[NTXZ]|NLDATM[A-Z]*)[0-9.]*": 1.0,
        r"(DATE|(YYMMDD|MMDDYY|DDMMYY|YYMM|MMYY|YYQR?)[BCDNPS]?|(WEEK|WORD)DAT[EX]|MONYY|YYMON|JULIAN|YEAR"
        r"|(E|B|IS)8601DA|NLDATE[A-Z]*)[0-9.]*": _DAY,
    },
    "Stata": {r"%-?t[cC].*": 0.001, r"%-?t?d.*": _DAY},
}
_STATA_PERIODS_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}
_FIRST_DAY = np.datetime64("0001-01-01", "s")
_END_OF_DAYS = np.datetime64("10000-01-01", "s")


def read_times(texts: pa.Array, gaps: np.ndarray, notes: list[str]) -> tuple[pd.Series, Declaration] | None:
    """Hours, if every cell that is no gap is written like 7:14, 7:14 pm, 30:00:00 or 1 day, 6:00:00."""
    written = texts.filter(~gaps)
    if not len(written) or ":" not in written[0].as_py() or not matches(written, _TIME).all():
        return None
    fields = pc.extract_regex(written, f"^{_TIME}$")

    def has(name: str) -> np.ndarray:
        return flags(pc.not_equal(fields.field(name), ""))

    def number(name: str, prefix: str = "") -> np.ndarray:
        return pd.to_numeric(prefix + fields.field(name).to_pandas(), errors="coerce").fillna(0).to_numpy()

    first = number("hours")
    has_seconds = has("seconds")
    if has_seconds.any() and not has_seconds.all():
        example = quoted(written[int(has_seconds.argmin())].as_py())
        notes.append(f"was kept as text, because {example} could be hours or minutes. Write all as h:mm:ss.")
        return None
    # 1:10, 1:20 and 1:40 are dilutions.
    if not (has_seconds | has("half")).any() and matches(written, "1:[0-9]+").all():
        return None
    is_afternoon = flags(pc.is_in(fields.field("half"), pa.array(["P", "p"], fields.field("half").type)))
    first = np.where(has("half") & (first <= 12), first % 12 + 12 * is_afternoon, first)
    fraction = number("fraction", "0.")
    is_minutes = not has_seconds.any() and has("fraction").any()
    if is_minutes:
        seconds = 60 * first + number("minutes") + fraction
    else:
        seconds = 3600 * first + 60 * number("minutes") + number("seconds") + fraction
    hours = np.full(len(texts), np.nan)
    hours[~gaps] = (_DAY * number("days") + np.where(has("minus"), -seconds, seconds)) / 3600
    declaration = declare_hours(hours, is_duration=bool(is_minutes or has("days").any()))
    example = f"{quoted(written[0].as_py())} is {hours[~gaps][0]:.4g}"
    if declaration.is_time_of_day or has_seconds.any() or is_minutes:
        notes.append(f"holds times, which were read as hours: {example}.")
        return pd.Series(hours), declaration
    notes.append(f"holds durations: {example}, in hours or in minutes, whichever stand before the colon.")
    return pd.Series(hours), Declaration()


def declare_hours(hours: np.ndarray, is_duration: bool) -> Declaration:
    is_within_a_day = not ((hours < 0) | (hours > 24)).any()
    return Declaration(unit="hours", is_time_of_day=is_within_a_day and not is_duration)


def stored_hours(values: pd.Series, program: str, display_format: str) -> pd.Series | None:
    """The numbers as hours, if the column's format shows them as times."""
    seconds = _seconds_a_unit(_DURATION_FORMATS[program], display_format)
    return None if seconds is None else values * seconds / 3600


def stored_dates(values: pd.Series, program: str, display_format: str) -> pd.Series | None:
    """The numbers as dates, if the column's format shows them so. One that no calendar holds is a gap."""
    if program == "Stata" and (period := re.match("%-?t([wmqh])", display_format)):
        values = _first_days(values, _STATA_PERIODS_A_YEAR[period[1]])
        display_format = "%td"
    seconds_a_unit = _seconds_a_unit(_DATE_FORMATS[program], display_format)
    if seconds_a_unit is None:
        return None
    epoch = np.datetime64(_SPSS_EPOCH if program == "SPSS" else _SAS_AND_STATA_EPOCH, "s")
    first, end = ((limit - epoch).astype(float) / seconds_a_unit for limit in (_FIRST_DAY, _END_OF_DAYS))
    is_valid = values.between(first, end, inclusive="left")
    # A double holds these to a few microseconds only.
    milliseconds = (values.where(is_valid, 0) * seconds_a_unit * 1000).round().to_numpy(np.int64)
    dates = (epoch + milliseconds.astype("timedelta64[ms]")).astype("datetime64[us]")
    return pd.Series(dates).where(is_valid)


def _seconds_a_unit(formats: dict[str, float], display_format: str) -> float | None:
    return next((unit for pattern, unit in formats.items() if re.fullmatch(pattern, display_format)), None)


def _first_days(periods: pd.Series, per_year: int) -> pd.Series:
    """Stata counts weeks, months, quarters and half-years from 1960. Each year starts a new week."""
    is_valid = periods.abs() < 10_000 * per_year
    years, within = np.divmod(periods.where(is_valid, 0).to_numpy(np.int64), per_year)
    is_weekly = per_year == 52
    months = 12 * years + (0 if is_weekly else within * (12 // per_year))
    days = (np.datetime64("1960-01") + months.astype("timedelta64[M]")).astype("datetime64[D]")
    since_epoch = (days - np.datetime64(_SAS_AND_STATA_EPOCH)).astype(float) + (
        7 * within if is_weekly else 0
    )
    return pd.Series(since_epoch).where(is_valid)
