"""The named cases, each with the rules that it must be seen to exercise."""

from dataclasses import dataclass
from typing import Literal

from caching_model import Tie
from sizes import GIB, MIB


@dataclass(frozen=True)
class Case:
    name: str
    conf: str = ""
    needs: tuple[str, ...] = ()  # among Allocator.exercised
    capacity: int | None = None
    exact: bool = True
    tie: Tie = "address"
    rising: bool = False
    requests: int = 600
    streams: int = 3
    private_pools: bool = False
    pools_end: bool = False
    own_allocator: bool = False  # of the pool (0, 1)
    cut: Literal["anywhere", "before empty_cache", "before retry"] | None = None
    start_needs: tuple[str, ...] = ()  # among cuts.start_state_features
    pool_ids: bool = False
    protocol: int = 4
    layout: Literal["current", "annotated", "2.0", "html", "python stacks", "alloc context"] = "current"
    device: int = 0
    devices: int = 1


EXPANDABLE = "expandable_segments:True"
MAX_SPLIT = "max_split_size_mb:64"
DIVISIONS = "roundup_power2_divisions:4"
FRACTION = "per_process_memory_fraction:0.6"
THRESHOLD = "garbage_collection_threshold:0.6"

TIES = ("tie rules differ",)
FLUSHES = ("empty_cache", "flush across streams")
PAGES = ("reach", "empty_cache")
REFUSALS = ("oversize block refused", "surplus refused")
PRESSURE = ("retry sufficed", "flush waited", "oom")
STEP_6 = ("step 6 released one", "step 6 released several", "step 6 fell short", "step 6 sufficed")
COLLECTION = ("collection in several rounds", "collection spared the young")
POOLS = ("private pool", "flush spared a private pool", "empty_cache")
ENDINGS = ("destructor", "flush took an ownerless pool")
SLACK = ("slack shown by a gap", "slack shown by a later alloc")

CASES = (
    # Options
    Case("defaults", "", TIES + FLUSHES, requests=1500),
    Case("expandable", EXPANDABLE, PAGES + FLUSHES + ("mapped in several steps", "reservation dropped"), requests=1000),
    Case("max-split", MAX_SPLIT, REFUSALS),
    Case("max-split-smallest", "max_split_size_mb:20", REFUSALS),
    Case("non-split-rounding-alone", "max_non_split_rounding_mb:64", FLUSHES),
    Case("max-split-non-split-rounding", f"{MAX_SPLIT},max_non_split_rounding_mb:48",
         REFUSALS + ("surplus over 20 MiB taken",)),
    Case("divisions", DIVISIONS, ("divisions",)),
    Case("divisions-list", "roundup_power2_divisions:[2:8,4:1,16:2,>:4]", ("divisions",)),
    Case("large-segment", "large_segment_size_mb:13", TIES),
    Case("large-segment-max-split", f"large_segment_size_mb:40,{MAX_SPLIT}", REFUSALS + ("surplus over 20 MiB taken",)),
    Case("expandable-large-segment", f"{EXPANDABLE},large_segment_size_mb:12", PAGES),
    Case("expandable-divisions", f"{EXPANDABLE},{DIVISIONS}", PAGES + ("divisions",)),
    Case("expandable-max-split", f"{EXPANDABLE},{MAX_SPLIT}", REFUSALS + ("grew without mapping",)),
    Case("age", "", TIES + FLUSHES, tie="age"),
    Case("age-rising", "", TIES, tie="age", rising=True),
    Case("rising", "", TIES + FLUSHES, rising=True),
    Case("rising-expandable", EXPANDABLE, PAGES, rising=True),
    # Tight capacities
    Case("tight", "", PRESSURE, 700 * MIB),
    Case("tight-divisions", DIVISIONS, PRESSURE + ("divisions",), 700 * MIB),
    Case("tight-expandable", EXPANDABLE, PRESSURE + ("mapping failed midway",), 700 * MIB),
    # An exact replay reserves 1 TiB, and so never needs a second reservation.
    Case("tight-second-reservation", EXPANDABLE, ("second reservation", "oom"), 320 * MIB, exact=False, streams=1),
    Case("tight-max-split", MAX_SPLIT, PRESSURE + STEP_6, GIB, requests=1000, streams=2),
    Case("tight-max-split-age", MAX_SPLIT, PRESSURE + TIES + ("step 6 sufficed",), GIB, tie="age"),
    Case("tight-expandable-max-split", f"{EXPANDABLE},{MAX_SPLIT}", PRESSURE + REFUSALS, 1200 * MIB),
    Case("fraction", FRACTION, PRESSURE + ("limit",), GIB),
    Case("fraction-expandable", f"{FRACTION},{EXPANDABLE}", PRESSURE + ("limit",), GIB),
    Case("threshold-alone", THRESHOLD, PRESSURE, 700 * MIB),
    Case("collection", f"{THRESHOLD},{FRACTION}", COLLECTION, 2 * GIB, requests=1000),
    Case("collection-tight", f"{THRESHOLD},{FRACTION},{MAX_SPLIT}", COLLECTION + PRESSURE, 2 * GIB),
    Case("collection-pools", f"{THRESHOLD},{FRACTION}", COLLECTION + POOLS, 4 * GIB, private_pools=True, pool_ids=True),
    # Private pools
    Case("pools", "", POOLS, private_pools=True),
    Case("pools-with-ids", "", POOLS, private_pools=True, pool_ids=True),
    Case("pools-expandable", EXPANDABLE, POOLS, private_pools=True),
    Case("pools-tight", "", POOLS + PRESSURE, 1500 * MIB, private_pools=True, pool_ids=True),
    Case("pools-ending", "", ENDINGS, private_pools=True, pool_ids=True, pools_end=True),
    Case("pools-ending-expandable", EXPANDABLE, ENDINGS, private_pools=True, pool_ids=True, pools_end=True),
    Case("pools-ending-tight", "", ENDINGS + PRESSURE + ("failed in a capture",), 1200 * MIB, private_pools=True,
         pool_ids=True, pools_end=True),
    Case("own-allocator", EXPANDABLE, POOLS, private_pools=True, pool_ids=True, own_allocator=True),
    # Histories that start mid-run
    Case("cut", cut="anywhere", start_needs=SLACK + ("pending at the start",)),
    Case("cut-before-empty-cache", cut="before empty_cache"),
    Case("cut-before-retry", capacity=700 * MIB, cut="before retry"),
    Case("cut-max-split", MAX_SPLIT, cut="anywhere", start_needs=("slack of an oversize block",)),
    Case("cut-divisions", DIVISIONS, ("divisions",), cut="anywhere", start_needs=("slack shown by a gap",)),
    Case("cut-pools", "", POOLS, private_pools=True, cut="anywhere"),
    Case("cut-expandable", EXPANDABLE, cut="anywhere", start_needs=("hole at the start", "pending at the start")),
    Case("cut-expandable-before-empty-cache", EXPANDABLE, cut="before empty_cache"),
    Case("cut-expandable-before-retry", EXPANDABLE, capacity=700 * MIB, cut="before retry"),
    Case("cut-age", "", TIES, tie="age", cut="anywhere", requests=1500),
    Case("cut-age-tight", "", TIES, 700 * MIB, tie="age", cut="anywhere", requests=1500),
    # Stacks that do not say who released
    Case("python-stacks-max-split", MAX_SPLIT, STEP_6, GIB, requests=1000, streams=2, layout="python stacks"),
    Case("python-stacks-expandable", EXPANDABLE, ("mapping failed midway",), 700 * MIB, layout="python stacks"),
    Case("alloc-context", "", FLUSHES + PRESSURE, 700 * MIB, layout="alloc context"),
    # Containers and layouts
    Case("protocol-2", "", POOLS, private_pools=True, pool_ids=True, protocol=2),
    Case("protocol-3", EXPANDABLE, protocol=3),
    Case("protocol-5", MAX_SPLIT, protocol=5),
    Case("first-of-two-devices", devices=2),
    Case("second-of-two-devices", devices=2, device=1, cut="anywhere"),
    Case("layout-2-0", "", FLUSHES, layout="2.0"),
    Case("layout-2-0-cut", layout="2.0", cut="anywhere"),
    Case("html", layout="html"),
    Case("annotated", layout="annotated"),
)
