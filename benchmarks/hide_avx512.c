/* Makes a process see its CPU as one with AVX2 and nothing newer, so that its libraries choose their AVX2 kernels.
 *
 *     cc -O2 -shared -fPIC hide_avx512.c -o hide_avx512.so
 *     LD_PRELOAD=$PWD/hide_avx512.so qmd embed
 *
 * Linux can turn the CPUID instruction into a SIGSEGV for one process: see ARCH_SET_CPUID in arch_prctl(2).
 * The handler then answers in the CPU's place.
 */
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BIT(n) (1u << (n))
#define FEATURE_LEAF 7
#define CPUID_BYTES 2

static long allow_cpuid(int allowed) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed); }

static void answer_cpuid(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const unsigned char *code = (const unsigned char *)registers[REG_RIP];
    if (info->si_code != SI_KERNEL || code[0] != 0x0f || code[1] != 0xa2) {
        signal(number, SIG_DFL); /* a real fault */
        raise(number);
        return;
    }

    unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX], eax, ebx, ecx, edx;
    allow_cpuid(1);
    __cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
    allow_cpuid(0);

    if (leaf == FEATURE_LEAF && subleaf == 0) {
        ebx &= ~(BIT(16) | BIT(17) | BIT(21) | BIT(26) | BIT(27) | BIT(28) | BIT(30) | BIT(31)); /* AVX-512 F to VL */
        ecx &= ~(BIT(1) | BIT(6) | BIT(11) | BIT(12) | BIT(14)); /* AVX-512 VBMI, VNNI and bit counting */
        edx &= ~(BIT(2) | BIT(3) | BIT(8) | BIT(23));            /* the rest of AVX-512 */
        edx &= ~(BIT(22) | BIT(24) | BIT(25));                   /* AMX */
    }
    if (leaf == FEATURE_LEAF && subleaf == 1) {
        eax &= ~(BIT(4) | BIT(5) | BIT(21));           /* AVX-VNNI, AVX-512 BF16, AMX FP16 */
        edx &= ~(BIT(4) | BIT(8) | BIT(10) | BIT(19)); /* AVX-VNNI INT8, AMX COMPLEX, AVX-VNNI INT16, AVX10 */
    }
    registers[REG_RAX] = eax;
    registers[REG_RBX] = ebx;
    registers[REG_RCX] = ecx;
    registers[REG_RDX] = edx;
    registers[REG_RIP] += CPUID_BYTES;
}

__attribute__((constructor)) static void hide_avx512(void) {
    struct sigaction action = {.sa_sigaction = answer_cpuid, .sa_flags = SA_SIGINFO};
    if (sigaction(SIGSEGV, &action, NULL) != 0 || allow_cpuid(0) != 0) {
        perror("cannot hide AVX-512");
        _exit(1);
    }
}
