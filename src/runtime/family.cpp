#include "runtime/family.hpp"

#include "binary/specs.hpp"
#include "runtime/symbol.hpp"

#include <algorithm>

namespace kiln {
namespace {

// An instance lacks a variable that only other instances use or instantiate.
bool has_symbol(const Target& target, const std::string& name) {
    return std::any_of(target.reflection.symbols.begin(), target.reflection.symbols.end(),
                       [&](const SymbolInfo& info) { return info.name == name; });
}

/// `find` is Binary::find_kernel or Binary::find_symbol.
template <class Find>
std::optional<std::size_t> try_find(Find find, const TargetRef& target, std::string_view name) {
    try {
        return std::invoke(find, *target.binary, target.index, name);
    } catch (const Error& error) {
        if (error.status != JITKILN_ERROR_NOT_FOUND) {
            throw;
        }
        return std::nullopt;
    }
}

} // namespace

Family::Family(const Program& program) : program_(std::make_shared<FamilyProgram>(program)) {}

std::uint32_t Family::capability() const {
    return program_->needs_device() ? find_device(JITKILN_CURRENT_DEVICE).capability : 0;
}

Job::Work Family::prepare(std::string_view name) const {
    return [program = program_, member = program_->member_of(name), device = capability()](
               const std::stop_token& stop) { return program->build(member, device, stop); };
}

std::shared_ptr<Module> Family::module(std::string_view name) {
    const std::string member = program_->member_of(name);
    {
        const std::lock_guard lock(mutex_);
        if (const auto known = modules_.find(member); known != modules_.end()) {
            return known->second;
        }
    }
    const auto build = [program = program_, member](std::uint32_t device) {
        return program->build(member, device, {});
    };
    const DeliverLog deliver(compiler()->log());
    BinaryPtr binary = build(capability());
    if (program_->member_of(name) != member) {
        return module(name); // it has turned out to be another spelling of an earlier instance
    }
    auto made =
        std::make_shared<Module>(std::move(binary), FamilyMember{member, build, variables_});
    if (!member.empty()) {
        if (const auto index = try_find(&Binary::find_kernel, made->target(), member)) {
            made->note_kernel(*index);
        }
    }
    const std::lock_guard lock(mutex_);
    catch_up(made);
    return modules_.try_emplace(member, std::move(made)).first->second;
}

// Gives a new module what was written to the family, and set on it, before.
void Family::catch_up(const std::shared_ptr<Module>& made) const {
    for (const auto& [symbol, writes] : constants_) {
        if (has_symbol(*made->target(), symbol)) {
            for (const ConstantWrite& write : writes.all()) {
                Symbol(made, symbol).write_for_family(write.offset, write.bytes);
            }
        }
    }
    for (const auto& [name, given] : specs_) {
        const char* const spelling = name.c_str();
        const void* const value = given.value.data();
        made->inherit_specs({{&spelling, 1}, &value, &given.type});
    }
}

// All members declare the same specialization constants, and one that exists costs no build.
TargetRef Family::any_target() {
    if (const std::lock_guard lock(mutex_); !modules_.empty()) {
        return modules_.begin()->second->target();
    }
    const DeliverLog deliver(compiler()->log());
    return {program_->build("", capability(), {}), 0};
}

void Family::set_specs(const SpecChanges& given) {
    const TargetRef target = any_target();
    SuitedTypes suited;
    const ConvertedSpecs converted(*target, given, suited);
    const SpecChanges& changes = converted.changes();
    const SpecLayout layout(target->specs);
    OwnValues checked = layout.defaults();
    layout.apply(changes, checked.values);

    const std::lock_guard lock(mutex_);
    std::map<std::string, SpecDefault> all = specs_;
    for (std::size_t i = 0; i < changes.names.size(); ++i) {
        const std::size_t spec = find_spec(target->specs, changes.names[i]);
        all[target->specs[spec].name] = {std::string(layout.value(checked.values, spec)),
                                         changes.types[i]};
    }
    for (const auto& [member, holder] : modules_) {
        holder->inherit_specs(changes);
    }
    specs_ = std::move(all);
}

Kernel& Family::kernel(std::string_view name, void* stream, std::uint64_t stamp) {
    std::atomic<KnownKernel*>& bucket =
        buckets_[std::hash<std::string_view>()(name) % buckets_.size()];
    const auto find = [&]() -> Kernel* {
        for (KnownKernel* known = bucket.load(std::memory_order_acquire); known != nullptr;
             known = known->next) {
            if (known->name == name) {
                return &known->kernel;
            }
        }
        return nullptr;
    };
    if (Kernel* known = find()) [[likely]] {
        return *known;
    }
    std::optional<ContextScope> scope;
    if (stream != nullptr) {
        scope.emplace(Place(stream, stamp).context());
    }
    std::shared_ptr<Module> holder = module(name);
    const TargetRef& target = holder->target();
    const std::size_t index =
        target.binary->find_kernel(target.index, program_->name_in_member(name));
    const std::lock_guard lock(mutex_);
    if (find() == nullptr) {
        bucket = &kernels_.emplace_back(name, std::move(holder), index, bucket);
    }
    return *find();
}

// Any member that declares the constant can tell its size, and one that exists costs no build.
std::pair<TargetRef, std::size_t> Family::find_constant(std::string_view name) {
    {
        const std::lock_guard lock(mutex_);
        for (const auto& [member, holder] : modules_) {
            if (const auto index = try_find(&Binary::find_symbol, holder->target(), name)) {
                return {holder->target(), *index};
            }
        }
    }
    const DeliverLog deliver(compiler()->log());
    const TargetRef own{program_->build(program_->member_of(name), capability(), {}), 0};
    if (!try_find(&Binary::find_symbol, own, name)) {
        // A static variable that only templates use is left out, unless it is asked for by name.
        try {
            const TargetRef named{program_->build(std::string(name), capability(), {}), 0};
            return {named, named.binary->find_symbol(0, name)};
        } catch (const Error& error) {
            if (error.status != JITKILN_ERROR_COMPILE && error.status != JITKILN_ERROR_NOT_FOUND) {
                throw;
            }
        }
    }
    return {own, own.binary->find_symbol(0, name)};
}

std::size_t Family::constant_size(std::string_view name) {
    const auto [target, index] = find_constant(name);
    const SymbolInfo& info = target->reflection.symbols[index];
    check_constant_write(*target, info, 0, 0);
    return info.size;
}

void Family::write_constant(std::string_view name, std::size_t offset, const jitkiln_value& value) {
    const auto [target, index] = find_constant(name);
    std::string room;
    write_constant(name, offset,
                   pack_variable(*target, target->reflection.symbols[index], offset, value,
                                 [&](std::size_t size) { return room.assign(size, '\0').data(); }));
}

void Family::write_constant(std::string_view name, std::size_t offset, std::string_view bytes) {
    const auto [target, index] = find_constant(name);
    const SymbolInfo& info = target->reflection.symbols[index];
    check_constant_write(*target, info, offset, bytes.size());
    const std::lock_guard lock(mutex_);
    for (const auto& [member, holder] : modules_) {
        if (has_symbol(*holder->target(), info.name)) {
            Symbol(holder, info.name).write_for_family(offset, bytes);
        }
    }
    constants_[info.name].add({offset, std::string(bytes)});
}

} // namespace kiln
