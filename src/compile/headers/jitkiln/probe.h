// Gets facts out of the compiler through the lowered names of name expressions: the parameter types
// of a kernel, and whether a variable is const.
#if __cplusplus >= 201103L
namespace __jitkiln {

// An enum and a struct mangle alike, so each parameter has a code: 1 for a class, 2 for a pointer,
// 4 for a const pointee, and from 8 up a number that stands for the value or for the pointee.
template <class _Tp, int = __is_enum(_Tp) ? 1 : __is_class(_Tp) || __is_union(_Tp) ? 2 : 0>
struct __code {
    template <class _Up, int _Kind = _Up(0.5) * 2 == 1 ? 1 : _Up(2) == 1 ? 2 : _Up(-1) < 1 ? 3 : 4>
    static __device__ char (&__test(int))[_Kind + 8 * sizeof(_Up) + 1];
    template <class _Up> static __device__ char __test(...);
    enum { __value = (sizeof(__test<_Tp>(0)) - 1) * 8 };
};
template <class _Tp> struct __code<_Tp, 1> : __code<__underlying_type(_Tp)> {};
template <class _Tp> struct __code<_Tp, 2> { enum { __value = 1 }; };
template <class _Tp> struct __code<_Tp*, 0> { enum { __value = 2 | (__code<_Tp>::__value & ~7) }; };
template <class _Tp> struct __code<const _Tp*, 0> { enum { __value = 4 | __code<_Tp*>::__value }; };
template <class _Tp> struct __param : __code<_Tp> {};
template <class _Tp> struct __param<_Tp**> { enum { __value = 2 }; };
template <class _Tp> struct __param<_Tp* const*> { enum { __value = 6 }; };

template <int...> struct __codes;
#ifdef __CUDACC_RTC__
// These kernels are never defined, so they leave nothing in the image.
template <class _Signature> __global__ void __probe();
template <class = void> __global__ void __nothing();
#define __JITKILN_NOTHING &::__jitkiln::__nothing<>
#else
template <class _Signature> __device__ void __probe() {}
#define __JITKILN_NOTHING nullptr
#endif

// 0 for a guess that names nothing, 1 for a const variable and 2 for any other.
template <class _Tp> struct __constness { enum { __value = 2 }; };
template <class _Tp> struct __constness<const _Tp*> { enum { __value = 1 }; };
template <class _Tp> struct __constness<const volatile _Tp*> { enum { __value = 2 }; };
template <class _Tp> struct __variable : __constness<_Tp*> {};
template <class _Tp> struct __variable<_Tp&> { enum { __value = 1 }; };

// A name that is overloaded, a template or no function at all gives nothing, and no error. The
// twins that end in _type are for decltype: given the slot itself there, NVRTC makes code for it,
// which is invalid if a parameter is not trivially copyable.
template <class, class... _Params>
__device__ constexpr auto __kernel(void (*__address)(_Params...)) -> void (*)(_Params...) { return __address; }
#define __JITKILN_GUESS(slot, ...)                                                                 \
    template <class _Tp> __device__ constexpr auto slot(_Tp, int)                                  \
        -> decltype(::__jitkiln::__kernel<_Tp>(__VA_ARGS__)) { return __VA_ARGS__; }               \
    template <class _Tp> __device__ constexpr auto slot(_Tp, long) -> void (*)() { return __JITKILN_NOTHING; } \
    template <class _Tp> __device__ auto slot##_type(_Tp, int) -> decltype(::__jitkiln::__kernel<_Tp>(__VA_ARGS__)); \
    template <class _Tp> __device__ auto slot##_type(_Tp, long) -> void (*)();

// The first is for a variable.
template <class _Tp> struct __signature { typedef void __type; };
template <class... _Params> struct __signature<void (*)(_Params...)> {
    typedef __codes<__param<_Params>::__value...> __type(_Params...);
};

} // namespace __jitkiln

#define __JITKILN_PROBE(...) &::__jitkiln::__probe< ::__jitkiln::__signature<decltype(__VA_ARGS__)>::__type>
#endif
