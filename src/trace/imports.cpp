#include "trace/imports.hpp"

#include "base/error.hpp"
#include "base/file.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>

namespace kiln {
namespace {

// NOLINTBEGIN(performance-no-int-to-ptr): the loader's tables hold addresses as numbers

class ImportTable {
public:
    explicit ImportTable(const link_map& library) : base_(library.l_addr) {
        for (const Elf64_Dyn* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
            tags_[entry->d_tag] = entry->d_un.d_val;
        }
    }

    // Calls go through the first table, and addresses that are taken through the second.
    template <class Visit>
    void for_each_slot(const Visit& visit) {
        const auto* const symbols = at<Elf64_Sym>(DT_SYMTAB);
        for (const auto& [table, size] :
             {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
            // Relocations that name no symbol come first, and NVRTC has 200,000 of them.
            const std::span<const Elf64_Rela> all(at<Elf64_Rela>(table),
                                                  tags_[size] / sizeof(Elf64_Rela));
            for (const Elf64_Rela& slot : all.subspan(table == DT_RELA ? tags_[DT_RELACOUNT] : 0)) {
                const Elf64_Sym& symbol = symbols[ELF64_R_SYM(slot.r_info)];
                if (symbol.st_shndx == SHN_UNDEF && slot.r_addend == 0) {
                    visit(at<char>(DT_STRTAB) + symbol.st_name,
                          reinterpret_cast<void**>(base_ + slot.r_offset));
                }
            }
        }
    }

private:
    // glibc has added the library's base to these addresses already.
    template <class T>
    const T* at(Elf64_Sxword tag) {
        return reinterpret_cast<const T*>(tags_[tag]);
    }

    Elf64_Addr base_;
    std::map<Elf64_Sxword, Elf64_Xword> tags_;
};

// The page stays writable, since another thread may be about to write to it too.
void overwrite(void** slot, void* function, const std::string& library) {
    const std::atomic_ref<void*> target(*slot);
    if (target.load() == function) {
        return;
    }
    const auto page = static_cast<std::uintptr_t>(getpagesize());
    void* const start = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(slot) & -page);
    if (mprotect(start, page, PROT_READ | PROT_WRITE) != 0) {
        fail(JITKILN_ERROR_NO_TOOLKIT, "cannot follow the file calls of {}: {}", library,
             system_message(errno));
    }
    target.store(function);
}

// NOLINTEND(performance-no-int-to-ptr)

} // namespace

void redirect_imports(const std::string& library, std::span<const Redirection> redirections) {
    void* const handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    link_map* loaded = nullptr;
    if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, &loaded) != 0) {
        fail(JITKILN_ERROR_NO_TOOLKIT, "cannot follow the file calls of {}: it is not loaded",
             library);
    }
    ImportTable(*loaded).for_each_slot([&](std::string_view name, void** slot) {
        const auto found = std::ranges::find(redirections, name, &Redirection::name);
        if (found != redirections.end()) {
            overwrite(slot, found->function, library);
        }
    });
}

} // namespace kiln
