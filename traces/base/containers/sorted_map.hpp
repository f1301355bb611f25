#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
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

    struct Inner;
    struct Node {
        Node() { keys.fill(kBeyond); }

        Inner* parent = nullptr;
        std::uint32_t place = 0;
        std::uint32_t count = 0;
        /// In an inner node, each child's upper bound; the last child has none.
        std::array<Key, kWidth> keys;
    };
    struct Leaf : Node {
        Leaf* previous = nullptr;
        Leaf* next = nullptr;
        std::array<Value, kWidth> items{};
    };
    struct Child {
        Node* node = nullptr;
        [[no_unique_address]] Weight heaviest{};
    };
    struct Inner : Node {
        std::array<Child, kWidth> items{};
    };

public:
    /// An entry, or none.
    class Cursor {
    public:
        Cursor() = default;

        explicit operator bool() const { return leaf_ != nullptr; }
        [[nodiscard]] Key key() const { return leaf_->keys[index_]; }
        [[nodiscard]] const Value& value() const { return leaf_->items[index_]; }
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
            node = static_cast<Inner*>(node)->items[count_below(*node, key)].node;
        }
        return {static_cast<Leaf*>(node), count_below(*node, key)};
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
        return at.leaf_->items[at.index_];
    }

    void insert(Key key, Value value) { insert(locate(key), key, value); }

    /// `gap` is what `locate(key)` gave.
    void insert(Gap gap, Key key, Value value) {
        Leaf& leaf = *gap.leaf_;
        put(leaf, gap.index_, key, value);
        if constexpr (kHasWeights) {
            for (const Node* node = &leaf; node->parent != nullptr; node = node->parent) {
                entry_of(*node).heaviest = std::max(entry_of(*node).heaviest, value.weight);
            }
        }
        if (leaf.count == kWidth) [[unlikely]] {
            // Keys that only rise would leave every leaf half empty.
            split(leaf, leaf.next == nullptr && gap.index_ == kWidth - 1 ? kWidth - 1 : kWidth / 2);
        }
    }

    /// The key must be present.
    void erase(Key key) {
        const Gap gap = locate(key);
        erase(Cursor{gap.leaf_, gap.index_});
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
                return pages_.emplace_back(std::make_unique<Page>()).get();
            }
            Page* page = spare_.back();
            spare_.pop_back();
            *page = Page{};
            return page;
        }
        void retire(Page& page) { spare_.push_back(&page); }

    private:
        std::vector<std::unique_ptr<Page>> pages_;
        std::vector<Page*> spare_;
    };

    /// Two rounds of independent comparisons, which finish well before five dependent ones would.
    static std::uint32_t count_below(const Node& node, Key key) {
        constexpr std::uint32_t kGroup = 4;
        std::uint32_t groups = 0;
#pragma GCC unroll 8
        for (std::uint32_t last = kGroup - 1; last < kWidth - 1; last += kGroup) {
            groups += static_cast<std::uint32_t>(node.keys[last] < key);
        }
        const Key* group = &node.keys[std::size_t{groups} * kGroup];
        std::uint32_t count = groups * kGroup;
#pragma GCC unroll 8
        for (std::uint32_t index = 0; index < kGroup - 1; ++index) {
            count += static_cast<std::uint32_t>(group[index] < key);
        }
        return count;
    }

    static Child& entry_of(const Node& node) { return node.parent->items[node.place]; }
    static Weight weight_at(const Leaf& leaf, std::uint32_t index) { return leaf.items[index].weight; }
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

    template <class Page>
    static void adopt(Page& page, std::uint32_t from) {
        if constexpr (std::is_same_v<Page, Inner>) {
            for (std::uint32_t index = from; index < page.count; ++index) {
                page.items[index].node->parent = &page;
                page.items[index].node->place = index;
            }
        }
    }

    template <class Page, class Item>
    static void put(Page& page, std::uint32_t index, Key key, Item item) {
        for (std::uint32_t at = page.count++; at > index; --at) {
            page.keys[at] = page.keys[at - 1];
            page.items[at] = page.items[at - 1];
        }
        page.keys[index] = key;
        page.items[index] = item;
        adopt(page, index);
    }

    template <class Page>
    static void take(Page& page, std::uint32_t index) {
        for (std::uint32_t at = index; at < page.count; ++at) {
            page.keys[at] = page.keys[at + 1];
            page.items[at] = page.items[at + 1];
        }
        --page.count;
        adopt(page, index);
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
    void split(Page& left, std::uint32_t kept) {
        if (left.parent == nullptr) {
            Inner& root = *inners_.make();
            put(root, 0, kBeyond, child_for(left));
            root_ = &root;
            ++height_;
        }
        Page& right = make_sibling(left);
        const Key separator = left.keys[kept - 1];
        std::copy(left.keys.begin() + kept, left.keys.end(), right.keys.begin());
        std::copy(left.items.begin() + kept, left.items.end(), right.items.begin());
        std::fill(left.keys.begin() + (std::is_same_v<Page, Inner> ? kept - 1 : kept), left.keys.end(), kBeyond);
        left.count = kept;
        right.count = kWidth - kept;
        adopt(right, 0);

        Inner& parent = *left.parent;
        entry_of(left) = child_for(right);
        put(parent, left.place, separator, child_for(left));
        if (parent.count == kWidth) {
            split(parent, kWidth / 2);
        }
    }

    void remove(Leaf& leaf) {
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
