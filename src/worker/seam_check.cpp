#include "base/text.hpp"
#include "toolkit/nvrtc.hpp"
#include "worker/seam.hpp"

namespace kiln {

bool seam_works(const Toolkit& toolkit) {
    NvrtcInput input;
    input.name = "self-test.cu";
    input.text = "#include <in-memory.h>\n"
                 "#if __has_include(<probed.h>) && !__has_include(<absent.h>)\n"
                 "#include <read.h>\n"
                 "#endif\n"
                 "#error unserved\n";
    input.headers["in-memory.h"] = Blob("\n");
    input.options = {"-Ijitkiln-self-test"};
    if (nvrtc::load(toolkit).version >= 12090) {
        input.options.emplace_back("-no-cache");
    }

    // The byte order mark would be an error of its own, and #error ends the compile early.
    const std::string read = "\xEF\xBB\xBF#error was-served\n";
    Seam seam("", Seam::Use::compile);
    seam.record().plant("jitkiln-self-test/probed.h", "\n");
    seam.record().plant("jitkiln-self-test/read.h", read);
    const NvrtcOutput output = seam.run(toolkit, input);

    using Paths = std::vector<std::string>;
    const Seam::Bypass bypass;
    const Reads reads = seam.record().reads();
    return contains(output.log, "#error directive: was-served") && reads.uncacheable.empty() &&
           reads.files.size() == 1 && reads.files[0].path == "jitkiln-self-test/read.h" &&
           reads.files[0].content == hash(read) &&
           reads.present == Paths{"jitkiln-self-test/probed.h"} &&
           reads.absent == Paths{"jitkiln-self-test/absent.h"} && seam.used_headers().size() == 2;
}

} // namespace kiln
