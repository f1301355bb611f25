#include "strategies/models/tlsf/runs.hpp"

#include "traces/base/random.hpp"

namespace allocsim::tlsf {
namespace {

/// Shapes the trees, and has no bearing on the order of blocks.
std::uint64_t priority_of(Run run) { return Random(raw(run)).next(); }

} // namespace

Run Runs::make(Guard guard, Tile tile, Bytes length, const Audience& audience) {
    if (raw(guard) >= nodes_.size()) {
        nodes_.resize(raw(guard) + std::size_t{1});
    }
    const Run run{raw(guard)};
    Node& node = at(run);
    node.left = node.right = node.parent = Run::None;
    node.tile = tile;
    node.own.longest = length;
    node.own.audience.clear();
    node.own.audience.add(audience);
    sum_up(node);
    return run;
}

Run Runs::reversed(Run run) {
    at(run).is_flipped = !at(run).is_flipped;
    return run;
}

Runs::Split Runs::split(Run run, const Wish& wish) {
    const Split parts = divide(run, wish);
    return {as_root(parts.before), parts.found, as_root(parts.after)};
}

Run Runs::erase(Run run, Guard guard) {
    const Run gone{raw(guard)};
    Node& node = open(gone);
    node.tile = Tile::None;
    const Run heir = link(node.left, node.right);
    if (gone == run) {
        return as_root(heir);
    }
    attach(node.parent, at(node.parent).left == gone ? &Node::left : &Node::right, heir);
    return run;
}

void Runs::widen(Guard guard, const Audience& audience) {
    Run run{raw(guard)};
    at(run).own.audience.add(audience);
    while (run != Run::None && at(run).all.audience.add(audience)) {
        run = at(run).parent;
    }
}

bool Runs::meets(const Offer& offer, const Wish& wish) const {
    return offer.longest >= wish.long_enough || offer.audience.includes(wish.queue, timelines_);
}

Run Runs::as_root(Run run) {
    at(run).parent = Run::None;
    return run;
}

Runs::Node& Runs::open(Run run) {
    Node& node = at(run);
    if (std::exchange(node.is_flipped, false)) {
        node.left = reversed(std::exchange(node.right, reversed(node.left)));
    }
    return node;
}

void Runs::include(Node& node, const Offer& offer) {
    node.all.audience.add(offer.audience);
    node.all.longest = std::max(node.all.longest, offer.longest);
}

void Runs::attach(Run parent, Run Node::* side, Run child) {
    at(parent).*side = child;
    at(child).parent = parent;
}

void Runs::sum_up(Node& node) {
    node.all.audience.clear();
    node.all.longest = 0_B;
    include(node, node.own);
    include(node, at(node.left).all);
    include(node, at(node.right).all);
}

Run Runs::link(Run front, Run back) {
    if (front == Run::None || back == Run::None) {
        return front == Run::None ? back : front;
    }
    if (priority_of(front) > priority_of(back)) {
        Node& top = open(front);
        include(top, at(back).all);
        attach(front, &Node::right, link(top.right, back));
        return front;
    }
    Node& top = open(back);
    include(top, at(front).all);
    attach(back, &Node::left, link(front, top.left));
    return back;
}

Runs::Split Runs::divide(Run run, const Wish& wish) {
    if (!meets(at(run).all, wish)) {
        return {.before = run};
    }
    Node& node = open(run);
    if (const Split left = divide(node.left, wish); left.found != Tile::None) {
        attach(run, &Node::left, left.after);
        sum_up(node);
        return {left.before, left.found, run};
    }
    if (meets(node.own, wish)) {
        return {node.left, std::exchange(node.tile, Tile::None), node.right};
    }
    const Split right = divide(node.right, wish);
    attach(run, &Node::right, right.before);
    sum_up(node);
    return {run, right.found, right.after};
}

} // namespace allocsim::tlsf
