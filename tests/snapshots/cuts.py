"""Whether a snapshot that keeps only its newest events still determines the state before them."""

from caching_model import Allocator, Block, Event, Segment


def slack_clue(block: Block, allocator: Allocator, kept: list[Event]) -> str | None:
    """What tells a reader the true size of a block that was not split, or None if nothing does."""
    lands_at_end = False
    live = block.state == "used"
    for event in kept:
        if event.action == "alloc" and event.address == block.end and live:
            lands_at_end = True
        elif event.action == "free_requested" and event.address == block.address:
            live = False
        elif event.action == "free_completed" and event.address == block.address:
            if allocator.settings.is_oversize(allocator.settings.rounded(block.requested)):
                return "slack of an oversize block"
            if block.neighbour(+1, "free") is None:
                return "slack shown by a gap"
            return "slack shown by a later alloc" if lands_at_end else None
    return "slack shown by the final state"


def expandable_is_recoverable(segment: Segment, kept: list[Event]) -> bool:
    runs = segment.mapped_runs()
    mapped = [event.address for event in kept if event.action == "segment_map" and event.owner == segment.owner]
    base_is_seen = min([run[0].address for run in runs] + mapped, default=None) == segment.address
    # Only a block tells small pages from large ones.
    return base_is_seen and all(any(block.occupied for block in run) for run in runs)


def start_state_features(allocator: Allocator, kept: list[Event]) -> set[str] | None:
    """What a reader must work out to get from `kept` back to the allocator's state, or None if it cannot."""
    features: set[str] = set()
    for segment in allocator.segments:
        if segment.expandable and not expandable_is_recoverable(segment, kept):
            return None
        if len(segment.mapped_runs()) > 1:
            features.add("hole at the start")
        for block in segment.blocks:
            if block.state == "pending":
                features.add("pending at the start")
            if block.occupied and block.size > allocator.settings.rounded(block.requested):
                clue = slack_clue(block, allocator, kept)
                if clue is None:
                    return None
                features.add(clue)
    return features
