import zlib

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grub.errors import InputError
from sweeps.journal import Journal, encode
from sweeps.table import Trials, config_table, read_trials


def line(seeds, status="certified", config_id="a"):
    rows = [{"config_id": config_id, "seed": s, "status": status, "pulls": 10 * s} for s in seeds]
    return encode(rows)


def reopened(path, seeds=6):
    journal = Journal(path, {"a": seeds})
    journal.close()
    return journal


def held(journal):
    return journal.results("a")["seed"].to_pylist()


@given(st.data())
def test_a_write_cut_anywhere_loses_only_its_own_trials(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("journal") / "journal"
    torn = line([2, 3])
    path.write_bytes(line([0, 1]) + torn[: data.draw(st.integers(0, len(torn) - 2))])
    journal = Journal(path, {"a": 6})
    assert held(journal) == [0, 1]
    journal.append(line([5, 3]))
    journal.close()
    assert held(journal) == held(reopened(path)) == [0, 1, 3, 5]


def test_a_damaged_line_hides_no_other(tmp_path):
    damaged = line([2]).replace(b'"seeds":[2]', b'"seeds":[3]')
    (tmp_path / "journal").write_bytes(line([0]) + damaged + b"\0\xff\n" + line([4]))
    assert held(reopened(tmp_path / "journal")) == [0, 4]


def test_a_failure_counts_in_its_own_run_only(tmp_path):
    journal = Journal(tmp_path / "journal", {"a": 2})
    journal.append(line([0]))
    journal.append(line([1], "failed"))
    journal.close()
    assert journal.progress["a"].complete and held(journal) == [0, 1]
    journal = Journal(tmp_path / "journal", {"a": 2})
    assert not journal.progress["a"].complete and held(journal) == [0]
    journal.append(line([1]))
    journal.close()
    assert journal.results("a")["status"].to_pylist() == ["certified"] * 2


def test_a_smaller_plan_sees_its_own_trials_once_and_keeps_the_rest(tmp_path):
    path = tmp_path / "journal"
    path.write_bytes(line([0, 1, 4]) + line([1, 2]) + line([0], config_id="b"))
    before = path.read_bytes()
    assert held(reopened(path, seeds=3)) == [0, 1, 2]
    assert path.read_bytes() == before


def test_another_format_is_refused(tmp_path):
    rest = b'"format":2}\n'
    (tmp_path / "journal").write_bytes(b'{"crc":"%08x",' % zlib.crc32(rest) + rest)
    with pytest.raises(InputError, match="format 2"):
        reopened(tmp_path / "journal")


def test_a_key_is_numeric_unless_it_holds_words():
    table = config_table(
        [
            {"rho": 1, "budget": 5, "epsilon": 0.5, "sizes": [1, 2], "flag": True},
            {"rho": 2.5, "budget": None, "epsilon": "unknown"},
            {"rho": None, "budget": 7, "epsilon": None},
        ]
    )
    assert table.schema.types == [pa.float64(), pa.int64(), pa.string(), pa.string(), pa.bool_()]
    assert table["epsilon"].to_pylist() == ["0.5", "unknown", None]


def test_the_table_joins_each_trial_to_its_own_config(tmp_path):
    journal = Journal(tmp_path / "journal", {"a": 3, "b": 3, "c": 3})
    journal.append(line([2, 0], config_id="c"))
    journal.append(line([1]))
    journal.close()
    rows = {"a": {"zeta": 0.1}, "b": {"zeta": 0.2}, "c": {"zeta": 0.3}}
    Trials(rows, journal).write(tmp_path / "trials.parquet")
    found = read_trials(tmp_path / "trials.parquet")[["zeta", "seed", "pulls"]]
    assert found.to_numpy().tolist() == [[0.1, 1, 10], [0.3, 0, 0], [0.3, 2, 20]]


def test_a_foreign_parquet_file_is_refused(tmp_path):
    pd.DataFrame({"seed": [1]}).to_parquet(tmp_path / "other.parquet")
    with pytest.raises(InputError, match="not a table of trials"):
        read_trials(tmp_path / "other.parquet")


def test_a_compact_table_equals_the_plain_one(tmp_path):
    journal = Journal(tmp_path / "journal", dict.fromkeys("ab", 15_000))
    for config_id in "ab":
        journal.append(line(range(15_000), config_id=config_id))
    journal.close()
    shared = {"instance": "star", "instance.size": 3, "theory": False, "rho": None}
    path = tmp_path / "trials.parquet"
    Trials({"a": shared | {"zeta": 0.1}, "b": shared | {"zeta": 0.2}}, journal).write(path)
    compact = read_trials(path, compact=True)
    pd.testing.assert_frame_equal(compact, read_trials(path))
    assert compact["instance.size"].to_numpy().strides == (0,)
