#pragma once

#include <atomic>
#include <memory>
#include <string>

namespace kiln {

/// Keeps the first value that is offered under each name, at one address, until it is destroyed.
/// Thread-safe with no mutex, so also in a forked child. For a few values only.
template <class T>
class Keepsakes {
public:
    Keepsakes() = default;
    Keepsakes(const Keepsakes&) = delete;
    Keepsakes& operator=(const Keepsakes&) = delete;
    ~Keepsakes() {
        for (const Node* node = first_.load(); node != nullptr;) {
            const std::unique_ptr<const Node> owned(node);
            node = owned->next;
        }
    }

    /// `make` returns a std::unique_ptr<T>.
    template <class Make>
    const T& keep(std::string_view name, const Make& make) {
        for (const Node* first = first_.load();;) {
            for (const Node* node = first; node != nullptr; node = node->next) {
                if (node->name == name) {
                    return *node->value;
                }
            }
            auto added = std::make_unique<Node>(Node{std::string(name), make(), first});
            if (first_.compare_exchange_strong(first, added.get())) {
                return *added.release()->value;
            }
        }
    }

private:
    struct Node {
        std::string name;
        std::unique_ptr<T> value;
        const Node* next;
    };

    std::atomic<const Node*> first_{nullptr};
};

} // namespace kiln
