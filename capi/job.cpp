#include "build_handles.hpp"

using namespace kiln;
using namespace kiln::capi;

jitkiln_job* jitkiln_job_retain(jitkiln_job* job) {
    return retain(job);
}

void jitkiln_job_release(jitkiln_job* job) {
    release(job);
}

jitkiln_status jitkiln_job_wait(jitkiln_job* job, double seconds, int32_t* ended,
                                jitkiln_error** error) {
    return guard(error, [&] {
        int32_t& out = need(ended, "ended");
        Job& value = need(job, "job").value;
        const DeliverLog log(value.compiler()->log());
        out = value.wait(seconds) ? 1 : 0;
    });
}

jitkiln_status jitkiln_job_get_fd(jitkiln_job* job, int32_t* fd, jitkiln_error** error) {
    return guard(error, [&] {
        int32_t& out = need(fd, "fd");
        out = need(job, "job").value.descriptor();
    });
}

jitkiln_status jitkiln_job_cancel(jitkiln_job* job, jitkiln_error** error) {
    return guard(error, [&] { need(job, "job").value.cancel(); });
}

jitkiln_status jitkiln_job_get_binary(jitkiln_job* job, jitkiln_binary** binary,
                                      jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_binary*& out = result(binary, "binary");
        Job& value = need(job, "job").value;
        const DeliverLog log(value.compiler()->log());
        out = new jitkiln_binary(value.binary());
    });
}
