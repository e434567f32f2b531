#include "binary/type_source.hpp"

#include "base/text.hpp"
#include "types/names.hpp"

namespace kiln {
namespace {

class StoredTypeSource final : public TypeSource {
public:
    explicit StoredTypeSource(std::string_view bytes) : types_(read_source_types(bytes)) {}

    const SourceTypes* types() const override { return &types_; }

    // The compiler does not tell the namespace of every type, so two may have one name.
    const Type* find(const std::string& name, std::string& why_not) const override {
        const std::string wanted = comparable_name(name).text;
        const Type* found = nullptr;
        std::vector<std::string> names;
        for (const Type& type : *types_.pool) {
            if (type.size != 0 && comparable_name(type.name).text == wanted) {
                if (found != nullptr && !are_equal(*found, type)) {
                    why_not = "the bundle has several of that name; take it from a parameter";
                    return nullptr;
                }
                found = &type;
            } else if (!type.members.empty() || !type.enumerators.empty()) {
                names.push_back(type.name);
            }
        }
        why_not = "a bundle knows only the types that its kernels and variables lead to" +
                  nearest_names(name, names);
        return found;
    }

private:
    SourceTypes types_;
};

} // namespace

std::shared_ptr<const TypeSource> stored_type_source(std::string_view bytes) {
    return std::make_shared<const StoredTypeSource>(bytes);
}

} // namespace kiln
