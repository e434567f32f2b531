// Follows the source in a run for its types. Each __facts is a function in the debug information,
// whose name tells what that lacks. Taking an alignment also instantiates a template.
#if __cplusplus >= 201103L
namespace __jitkiln {

template <class _Tp, int _Alignment, bool _IsUnsigned> __device__ void __facts(_Tp*) {}
template <class _Tp> __device__ void __asked(_Tp*) {}

template <class _Tp, bool = __is_enum(_Tp)> struct __is_unsigned_enum { static const bool __value = false; };
template <class _Tp> struct __is_unsigned_enum<_Tp, true> {
    typedef __underlying_type(_Tp) __number;
    static const bool __value = __number(-1) > __number(0);
};

// An incomplete type takes the second.
template <class _Tp, int _Alignment = alignof(_Tp)> __device__ void __if_complete(int) {
    __facts<_Tp, _Alignment, __is_unsigned_enum<_Tp>::__value>(nullptr);
}
template <class _Tp> __device__ void __if_complete(long) {}

template <class _Tp, bool = __is_class(_Tp) || __is_union(_Tp) || __is_enum(_Tp)>
struct __own { static __device__ void __run() {} };
template <class _Tp> struct __own<_Tp, true> { static __device__ void __run() { __if_complete<_Tp>(0); } };

// This goes through pointers, arrays and parameters to the classes and enums.
template <class _Tp> struct __walk;
template <class _Tp> struct __inner : __own<_Tp> {};
template <class _Tp> struct __inner<_Tp*> : __walk<_Tp> {};
template <class _Tp> struct __inner<_Tp&> : __walk<_Tp> {};
template <class _Tp, decltype(sizeof 0) _Count> struct __inner<_Tp[_Count]> : __walk<_Tp> {};
template <class... _Params> struct __inner<void(_Params...)> {
    static __device__ void __run() { int __each[] = {0, (__walk<_Params>::__run(), 0)...}; (void)__each; }
};
template <class _Tp> struct __walk : __inner<_Tp> {};
template <class _Tp> struct __walk<const _Tp> : __walk<_Tp> {};
template <class _Tp> struct __walk<volatile _Tp> : __walk<_Tp> {};
template <class _Tp> struct __walk<const volatile _Tp> : __walk<_Tp> {};

} // namespace __jitkiln
#endif
