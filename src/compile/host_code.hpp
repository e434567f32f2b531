// Host code beside the kernels, which nvcc passes over and NVRTC refuses.
//
// NVRTC's errors say which declarations are the host's. A function with no annotation is made a
// device function. What cannot be compiled for the device is left out, in such a way that device
// code which needs it fails, and never quietly finds something else. NVRTC's -default-device is the
// last resort, since it also makes a variable of the module out of every constant.
#pragma once

#include "compile/removal.hpp"

#include <set>
#include <utility>

namespace kiln {

class HostCode {
public:
    /// Each of these says whether it has changed anything.
    bool mend(const Messages& errors, Sources& sources);
    /// Leaves out the bodies of all host functions but the constexpr ones, as nvcc does.
    bool leave_out_bodies(Sources& sources);

    /// The template instances that host code launched, such as "scale<float>".
    std::vector<std::string> take_launched(const Sources& sources);

    /// A line for the log about each thing that was left out.
    Messages notes() const;

    /// Whether a warning is only about what was done here, such as a function that is now unused.
    bool has_caused(const Message& warning) const;

    bool has_annotated() const { return !annotated_.empty(); }
    bool has_left_out() const { return !left_out_.empty(); }
    /// Whether a function of this plain name was left with no body.
    bool was_left_out(std::string_view name) const;

    /// Whether a function of this plain name was declared with no body, and none with an
    /// annotation.
    bool was_only_declared(std::string_view name, const Sources& sources) const;

    /// For the things left out that the errors speak of: puts the reasons before the errors, and
    /// returns what to do.
    std::vector<std::string> explain(Messages& errors) const;

private:
    struct LeftOut {
        std::string name;
        std::string file;
        std::uint32_t line = 0;
        bool is_users = true;
        std::string reason;
        Messages causes;
    };
    struct Faults;

    bool mend(const Faults& faults, const Sources& sources, Sources::Entry& entry,
              const Declaration& declaration);
    bool mend_function(const Faults& faults, Sources::Entry& entry, const Declaration& function);
    bool mend_variable(const Faults& faults, const Sources& sources, Sources::Entry& entry,
                       const Declaration& variable);
    bool is_host_name(const Message& error) const;
    const char* annotation_place(const Declaration& declaration) const;
    void annotate(SourceFile& file, const Declaration& function);
    bool leave_out_body(Sources::Entry& entry, const Declaration& function,
                        const std::string& reason, const Messages& causes = {});
    bool leave_out(Sources::Entry& entry, const Declaration& declaration, Keep keep,
                   const std::string& reason, const Messages& causes = {},
                   const std::vector<std::string>& variables = {});
    bool mark_deleted(SourceFile& file, const Declaration& function);
    bool is_gone(const SourceFile& file, const Declaration& declaration) const;

    // Annotations and keywords, with the macros that stand for them.
    Words device_words_;
    Words host_words_;
    Words prefix_words_;
    Remover remover_;
    std::set<const Declaration*> annotated_;
    std::set<const Declaration*> deleted_;
    std::set<std::pair<const Declaration*, Keep>> done_;
    std::vector<LeftOut> left_out_;
    std::vector<std::string_view> launchers_; // code that was left out
};

/// Whether NVRTC refuses something for being the host's.
bool is_host_code_error(const Message& error);
bool is_explicit_host_error(const Message& error);

} // namespace kiln
