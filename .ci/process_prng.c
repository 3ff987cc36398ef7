/* Rust's standard library, and so Polars, imports ProcessPrng from bcryptprimitives.dll.
   Wine 8 has no such library, so test-wheel builds one from this file. */
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T size)
{
    return RtlGenRandom(bytes, (ULONG)size);
}
