// Takes any text as a lowered name, a type and a user's spelling. None of these may fail.
#include "types/names.hpp"
#include "support/fuzz.hpp"

std::vector<std::string> fuzz_seeds() {
    return {"_ZN1a1kIfLi4EEEvPKT_6float4PFviE",
            "_Z1kIiEN9enable_ifIXgtstT_Li2EEvE4typeES1_",
            "_ZN33_INTERNAL_00000000_5_cg_cu__Z1kPi12_GLOBAL__N_11vE$2",
            "__nv_static_12__1234_k_cu_x__ZN1a5quietEv",
            "_ZN1a1kI" + std::string(1100, 'i') + "EEvv",
            "&::a::k<const unsigned long int*, (char)65, 'A', 0x10u, struct B<int8_t>>(int)",
            "cuda::std::complex<float> const volatile* restrict"};
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string text(data, data + size);
    kiln::comparable_name(kiln::plain_name(text));
    kiln::comparable_name(text);
    kiln::param_types(text);
    kiln::describe_type(text);
    return 0;
}
