"""Recognises the names that are made anew for each run: of one-off jobs and of temporary tables.

A one-off job has an id or a time in its name, as a Trino query does and many a Spark application.
"""

import re
from functools import lru_cache

# SQL that says whether the runs of a job with such a name are those of a one-off. A job is regular
# if they are spread over a day, or if it ran again after a success, other than under the same
# parent run: one Spark application may repeat a step.
RAN_ONLY_ONCE = """(
    (SELECT max(first_at) - min(first_at) FROM runs WHERE job_id = {job_id}) < interval '24 hours'
    AND NOT EXISTS (
        SELECT FROM runs again, (
            SELECT ended_at, parent_id FROM runs WHERE job_id = {job_id} AND state = 'completed'
            ORDER BY first_at, id LIMIT 1) done
        WHERE again.job_id = {job_id} AND again.first_at > done.ended_at
            AND (again.parent_id = done.parent_id) IS NOT TRUE))"""

# Stored data: these patterns decide `runs.family_id` and `edges.pattern_id`.
_GENERATED = re.compile(
    r"""
    \d{8}_\d{6}_\d{5}_[a-z0-9]{5}                      # Trino's and Presto's query id
    | (?: [0-9a-f]{8} (?:[-_][0-9a-f]{4}){3} [-_][0-9a-f]{12}                # a UUID
        | (?<![a-z0-9]) (?=[a-f]{0,40}\d) [0-9a-f]{8,}+ (?![a-z0-9])         # a hash
        | \d{4}[-_]\d\d[-_]\d\d                                              # a date
        | \d{6,}                                                             # a timestamp or an id
      ) (?>(?:[-_:.+t\ ]\d++)*) z?                     # and the time or counter that follows it
    """,
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
# A number that is neither a date nor a Unix time.
_PLAIN_NUMBER = re.compile(r"(?!20\d\d[-_]?[01]\d[-_]?[0-3]\d|1\d{9}(\d{3})*(?!\d))[\d_-]+")
_AFTER_RUN = re.compile(r"(?<=run[-_])|(?<=run)", re.IGNORECASE)
_WORDS_OF_ANY_JOB = frozenset({"app", "application", "job", "local", "query", "run", "spark"})
_LAST_NUMBER = re.compile(r"(?<![0-9])[0-9]+$")
_TEMPORARY = re.compile(r"(?<![a-z])(tmp|temp|temporary|scratch)(?![a-z])", re.IGNORECASE)


@lru_cache(maxsize=16384)
def one_off_pattern(job_name: str) -> str | None:
    """Returns a job's name with its ids and times masked, or None if it has none."""
    masked, count = _GENERATED.subn("*", job_name)
    return masked if count else None


def job_pattern(name: str, integration: str | None) -> str | None:
    """Returns the masked name of a one-off job, or None for any other job."""
    # The hash in the name of a dbt test is that of its arguments, and stays from run to run.
    return None if (integration or "").lower() == "dbt" else one_off_pattern(name)


def family_pattern(job_name: str, *, is_work_known: bool) -> str:
    """Returns what a one-off job's name has in common with those of other runs of the same work.

    A plain number stays, because `partner_1000001` and `partner_1000002` do different work. A name
    that is no more than an id, such as `application_1700000000000_0042`, stays whole unless the
    job's code, tables or parent say what its work is.
    """

    def mask(found: re.Match[str]) -> str:
        stays = _PLAIN_NUMBER.fullmatch(found[0]) and not _AFTER_RUN.match(job_name, found.start())
        return found[0] if stays else "*"

    masked = _GENERATED.sub(mask, job_name)
    names_its_work = set(re.findall(r"[^\W_]+", masked.lower())) - _WORDS_OF_ANY_JOB
    return masked if is_work_known or names_its_work else job_name


def temporary_pattern(dataset_name: str, *, is_dropped: bool = False) -> str | None:
    """Returns a temporary table's name with its ids and times masked, or None for other tables.

    An id alone is not enough, because tables such as `events_20260302` are there to stay. Of a
    table that has been dropped, any number at the end of the name counts as an id.
    """
    if is_dropped:
        masked = one_off_pattern(dataset_name) or _LAST_NUMBER.sub("*", dataset_name)
        return masked if masked != dataset_name else None
    return one_off_pattern(dataset_name) if _TEMPORARY.search(dataset_name) else None
