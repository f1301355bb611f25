#pragma once

#include "traces/base/containers/prefetch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>
#include <vector>

namespace allocsim {

struct NoWeight {};

template <class Value>
struct WeightOf {
    using Type = NoWeight;
};

template <class Value>
    requires requires { Value::weight; }
struct WeightOf<Value> {
    using Type = decltype(Value::weight);
};

/// Where a SortedMap put an entry. Few entries ever move, so it nearly always spares the search for that one.
enum class Bookmark : std::uint32_t {};

/// A B+ tree from distinct unsigned integers to plain values. If the values have a member `weight`,
/// the first entry of at least some weight is found in logarithmic time, which no standard container offers.
///
/// Every change invalidates every cursor and gap. Nodes go when they are empty and are never rebalanced.
template <class Key, class Value>
class SortedMap {
    using Weight = typename WeightOf<Value>::Type;
    static constexpr bool kHasWeights = !std::is_same_v<Weight, NoWeight>;
    static constexpr std::uint32_t kWidth = 32;
    /// Fills every unused place, and at least the last, so that a search needs no count and no branch.
    static constexpr Key kBeyond = static_cast<Key>(~Key{0});

    static constexpr std::uint32_t kMarksInLeaf = 2 * kWidth;

    struct Inner;
    struct Node {
        Inner* parent = nullptr;
        std::uint32_t place = 0;
        std::uint32_t count = 0;
        /// In its `Store`.
        std::uint32_t number = 0;
    };
    struct Entry {
        Key key = kBeyond;
        Value value{};
    };
    static constexpr std::size_t kCellsInLine = std::max<std::size_t>(64 / sizeof(Entry), 1);
    /// Entries stay in their cells and only `order` shifts, by a copy of fixed length, which needs no branch.
    struct Leaf : Node {
        [[nodiscard]] Key key(std::uint32_t index) const { return cells[order[index]].key; }
        [[nodiscard]] const Value& value(std::uint32_t index) const { return cells[order[index]].value; }

        /// Bit 0 stands for cell 1.
        std::uint32_t used_cells = 0;
        Leaf* previous = nullptr;
        Leaf* next = nullptr;
        /// The entries' cells by rising key, and then cell 0, which stays unused.
        std::array<std::uint8_t, std::size_t{2} * kWidth> order{};
        std::array<Entry, kWidth + 1> cells{};
    };
    struct Child {
        Node* node = nullptr;
        [[no_unique_address]] Weight heaviest{};
    };
    struct Inner : Node {
        Inner() { keys.fill(kBeyond); }
        [[nodiscard]] Key key(std::uint32_t index) const { return keys[index]; }

        /// Each child's upper bound; the last child has none.
        std::array<Key, kWidth> keys;
        std::array<Child, kWidth> items{};
    };

public:
    /// An entry, or none.
    class Cursor {
    public:
        Cursor() = default;

        explicit operator bool() const { return leaf_ != nullptr; }
        [[nodiscard]] Key key() const { return leaf_->key(index_); }
        [[nodiscard]] const Value& value() const { return leaf_->value(index_); }
        [[nodiscard]] Cursor next() const {
            return index_ + 1 < leaf_->count ? Cursor{leaf_, index_ + 1} : Cursor{leaf_->next, 0};
        }
        [[nodiscard]] Cursor previous() const { return Gap{leaf_, index_}.before(); }

    private:
        friend SortedMap;
        Cursor(Leaf* leaf, std::uint32_t index) : leaf_(leaf), index_(index) {}

        Leaf* leaf_ = nullptr;
        std::uint32_t index_ = 0;
    };

    /// The place between the entries below some key and the rest.
    class Gap {
    public:
        [[nodiscard]] Cursor before() const {
            if (index_ > 0) {
                return {leaf_, index_ - 1};
            }
            return leaf_->previous != nullptr ? Cursor{leaf_->previous, leaf_->previous->count - 1} : Cursor{};
        }
        [[nodiscard]] Cursor after() const {
            return index_ < leaf_->count ? Cursor{leaf_, index_} : Cursor{leaf_->next, 0};
        }

    private:
        friend SortedMap;
        Gap(Leaf* leaf, std::uint32_t index) : leaf_(leaf), index_(index) {}

        Leaf* leaf_;
        std::uint32_t index_;
    };

    SortedMap() : root_(leaves_.make()) {}

    [[nodiscard]] bool empty() const { return root_->count == 0; }
    [[nodiscard]] Cursor first() const { return locate(0).after(); }

    [[nodiscard]] Gap locate(Key key) const {
        Node* node = root_;
        for (std::uint32_t level = height_; level > 0; --level) {
            const auto& inner = static_cast<const Inner&>(*node);
            node = inner.items[count_below(inner, key)].node;
        }
        auto* leaf = static_cast<Leaf*>(node);
        // The lowest cells are used first. Fetching them beside `order` saves waiting for one after the other.
#pragma GCC unroll 16
        for (std::size_t cell = 0; cell <= kWidth / 2; cell += kCellsInLine) {
            prefetch_object(leaf->cells[cell]);
        }
        return {leaf, count_below(*leaf, key)};
    }

    /// What is there now: the entry that this map gave the bookmark for, or another, or none.
    [[nodiscard]] Cursor at(Bookmark bookmark) const {
        const auto mark = static_cast<std::uint32_t>(bookmark);
        Leaf& leaf = leaves_[mark / kMarksInLeaf];
        const auto* found = static_cast<const std::uint8_t*>(
            std::memchr(leaf.order.data(), static_cast<int>(mark % kMarksInLeaf), kWidth));
        return found != nullptr ? Cursor{&leaf, static_cast<std::uint32_t>(found - leaf.order.data())} : Cursor{};
    }

    [[nodiscard]] Cursor first_at_least(Weight weight) const
        requires kHasWeights
    {
        return first_under(root_, height_, weight);
    }

    /// The first such entry after `from`.
    static Cursor next_at_least(Cursor from, Weight weight)
        requires kHasWeights
    {
        if (const std::uint32_t index = first_heavy(*from.leaf_, weight, from.index_ + 1); index < from.leaf_->count) {
            return {from.leaf_, index};
        }
        std::uint32_t level = 0;
        for (const Node* node = from.leaf_; node->parent != nullptr; node = node->parent, ++level) {
            const Inner& parent = *node->parent;
            if (const std::uint32_t index = first_heavy(parent, weight, node->place + 1); index < parent.count) {
                return first_under(parent.items[index].node, level, weight);
            }
        }
        return {};
    }

    /// Changing a value in place invalidates nothing.
    static Value& edit(Cursor at)
        requires(!kHasWeights)
    {
        return at.leaf_->cells[at.leaf_->order[at.index_]].value;
    }

    Bookmark insert(Key key, Value value) { return insert(locate(key), key, value); }

    /// `gap` is what `locate(key)` gave.
    Bookmark insert(Gap gap, Key key, Value value) {
        Leaf& leaf = *gap.leaf_;
        const std::uint32_t cell = put(leaf, gap.index_, {key, value});
        if constexpr (kHasWeights) {
            for (const Node* node = &leaf; node->parent != nullptr; node = node->parent) {
                entry_of(*node).heaviest = std::max(entry_of(*node).heaviest, value.weight);
            }
        }
        if (leaf.count == kWidth) [[unlikely]] {
            // Keys that only rise would leave every leaf half empty.
            split(leaf, leaf.next == nullptr && gap.index_ == kWidth - 1 ? kWidth - 1 : kWidth / 2);
        }
        return Bookmark{leaf.number * kMarksInLeaf + cell};
    }

    /// The key must be present.
    void erase(Key key) {
        const Gap gap = locate(key);
        erase(Cursor{gap.leaf_, gap.index_});
    }

    void erase(Key key, Bookmark bookmark) {
        const Cursor marked = at(bookmark);
        erase(marked && marked.key() == key ? marked : locate(key).after());
    }

    void erase(Cursor at) {
        Leaf& leaf = *at.leaf_;
        const Value value = at.value();
        take(leaf, at.index_);
        if (leaf.parent == nullptr) {
            return;
        }
        if (leaf.count == 0) [[unlikely]] {
            remove(leaf);
        } else if constexpr (kHasWeights) {
            if (entry_of(leaf).heaviest == value.weight) {
                reweigh(leaf);
            }
        }
    }

private:
    template <class Page>
    class Store {
    public:
        Page* make() {
            if (spare_.empty()) {
                Page* page = pages_.emplace_back(std::make_unique<Page>()).get();
                page->number = static_cast<std::uint32_t>(pages_.size() - 1);
                return page;
            }
            const std::uint32_t number = spare_.back();
            spare_.pop_back();
            Page* page = pages_[number].get();
            *page = Page{};
            page->number = number;
            return page;
        }
        Page& operator[](std::uint32_t number) const { return *pages_[number]; }
        void retire(Page& page) { spare_.push_back(page.number); }

    private:
        std::vector<std::unique_ptr<Page>> pages_;
        std::vector<std::uint32_t> spare_;
    };

    /// Two rounds of independent comparisons, which finish well before five dependent ones would.
    template <class Page>
    static std::uint32_t count_below(const Page& page, Key key) {
        constexpr std::uint32_t kGroup = 4;
        std::uint32_t groups = 0;
#pragma GCC unroll 8
        for (std::uint32_t last = kGroup - 1; last < kWidth - 1; last += kGroup) {
            groups += static_cast<std::uint32_t>(page.key(last) < key);
        }
        const std::uint32_t first = groups * kGroup;
        std::uint32_t count = first;
#pragma GCC unroll 8
        for (std::uint32_t index = 0; index < kGroup - 1; ++index) {
            count += static_cast<std::uint32_t>(page.key(first + index) < key);
        }
        return count;
    }

    static Child& entry_of(const Node& node) { return node.parent->items[node.place]; }
    static Weight weight_at(const Leaf& leaf, std::uint32_t index) { return leaf.value(index).weight; }
    static Weight weight_at(const Inner& inner, std::uint32_t index) { return inner.items[index].heaviest; }

    template <class Page>
    static std::uint32_t first_heavy(const Page& page, Weight weight, std::uint32_t index = 0) {
        while (index < page.count && weight_at(page, index) < weight) {
            ++index;
        }
        return index;
    }

    static Cursor first_under(Node* node, std::uint32_t height, Weight weight) {
        for (; height > 0; --height) {
            auto& inner = static_cast<Inner&>(*node);
            const std::uint32_t index = first_heavy(inner, weight);
            if (index == inner.count) {
                return {};
            }
            node = inner.items[index].node;
        }
        auto& leaf = static_cast<Leaf&>(*node);
        const std::uint32_t index = first_heavy(leaf, weight);
        return index < leaf.count ? Cursor{&leaf, index} : Cursor{};
    }

    template <class Page>
    static Child child_for(Page& page) {
        Child child{.node = &page};
        if constexpr (kHasWeights) {
            for (std::uint32_t index = 0; index < page.count; ++index) {
                child.heaviest = std::max(child.heaviest, weight_at(page, index));
            }
        }
        return child;
    }

    /// Passes a fall in a node's heaviest weight up the tree.
    template <class Page>
    static void reweigh(Page& page) {
        if constexpr (kHasWeights) {
            if (page.parent == nullptr) {
                return;
            }
            const Weight before = entry_of(page).heaviest;
            entry_of(page) = child_for(page);
            const Inner& parent = *page.parent;
            if (parent.parent != nullptr && entry_of(parent).heaviest == before) {
                reweigh(*page.parent);
            }
        }
    }

    static void adopt(Inner& inner, std::uint32_t from) {
        for (std::uint32_t index = from; index < inner.count; ++index) {
            inner.items[index].node->parent = &inner;
            inner.items[index].node->place = index;
        }
    }

    static void put(Inner& inner, std::uint32_t index, Key key, Child child) {
        for (std::uint32_t at = inner.count++; at > index; --at) {
            inner.keys[at] = inner.keys[at - 1];
            inner.items[at] = inner.items[at - 1];
        }
        inner.keys[index] = key;
        inner.items[index] = child;
        adopt(inner, index);
    }

    static void take(Inner& inner, std::uint32_t index) {
        for (std::uint32_t at = index; at < inner.count; ++at) {
            inner.keys[at] = inner.keys[at + 1];
            inner.items[at] = inner.items[at + 1];
        }
        --inner.count;
        adopt(inner, index);
    }

    static void shift_order(Leaf& leaf, std::uint32_t from, std::uint32_t to) {
        std::array<std::uint8_t, kWidth> moved{};
        std::memcpy(moved.data(), &leaf.order[from], kWidth);
        std::memcpy(&leaf.order[to], moved.data(), kWidth);
    }

    /// Returns the cell.
    static std::uint32_t put(Leaf& leaf, std::uint32_t index, const Entry& entry) {
        const auto cell = static_cast<std::uint8_t>(std::countr_one(leaf.used_cells) + 1);
        leaf.used_cells |= leaf.used_cells + 1;
        leaf.cells[cell] = entry;
        ++leaf.count;
        shift_order(leaf, index, index + 1);
        leaf.order[index] = cell;
        return cell;
    }

    static void take(Leaf& leaf, std::uint32_t index) {
        leaf.used_cells ^= 1U << (leaf.order[index] - 1U);
        --leaf.count;
        shift_order(leaf, index + 1, index);
    }

    static void move_upper(Leaf& left, std::uint32_t kept, Leaf& right) {
        while (left.count > kept) {
            put(right, right.count, left.cells[left.order[kept]]);
            take(left, kept);
        }
    }

    static void move_upper(Inner& left, std::uint32_t kept, Inner& right) {
        std::copy(left.keys.begin() + kept, left.keys.end(), right.keys.begin());
        std::copy(left.items.begin() + kept, left.items.end(), right.items.begin());
        std::fill(left.keys.begin() + kept - 1, left.keys.end(), kBeyond);
        left.count = kept;
        right.count = kWidth - kept;
        adopt(right, 0);
    }

    Leaf& make_sibling(Leaf& left) {
        Leaf& right = *leaves_.make();
        right.previous = &left;
        right.next = left.next;
        left.next = &right;
        if (right.next != nullptr) {
            right.next->previous = &right;
        }
        return right;
    }

    Inner& make_sibling(Inner& /*left*/) { return *inners_.make(); }

    template <class Page>
    [[gnu::noinline]] void split(Page& left, std::uint32_t kept) {
        if (left.parent == nullptr) {
            Inner& root = *inners_.make();
            put(root, 0, kBeyond, child_for(left));
            root_ = &root;
            ++height_;
        }
        Page& right = make_sibling(left);
        const Key separator = left.key(kept - 1);
        move_upper(left, kept, right);

        Inner& parent = *left.parent;
        entry_of(left) = child_for(right);
        put(parent, left.place, separator, child_for(left));
        if (parent.count == kWidth) {
            split(parent, kWidth / 2);
        }
    }

    [[gnu::noinline]] void remove(Leaf& leaf) {
        if (leaf.previous != nullptr) {
            leaf.previous->next = leaf.next;
        }
        if (leaf.next != nullptr) {
            leaf.next->previous = leaf.previous;
        }
        leaves_.retire(leaf);
        // An inner root has two children or more, so this stops at it.
        const Node* gone = &leaf;
        for (; gone->parent->count == 1; gone = gone->parent) {
            inners_.retire(*gone->parent);
        }
        Inner& parent = *gone->parent;
        take(parent, gone->place);
        parent.keys[parent.count - 1] = kBeyond;
        reweigh(parent);
        for (; height_ > 0 && root_->count == 1; --height_) {
            auto& root = static_cast<Inner&>(*root_);
            inners_.retire(root);
            root_ = root.items[0].node;
            root_->parent = nullptr;
        }
    }

    Store<Leaf> leaves_;
    Store<Inner> inners_;
    Node* root_;
    std::uint32_t height_ = 0;
};

} // namespace allocsim
