// Makes a rare fault of WebKit common. docs/internals/browsers.md describes the fault.
//
// This library is preloaded into WebKit's web processes, on x86-64 Linux. Whenever a timer finds
// the main thread in generated code, the thread is single-stepped for a while, so that a signal
// arrives after each instruction. Correct code cannot tell: the handlers change none of its data.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum { TRAP_FLAG = 0x100, STEPS_IN_A_BURST = 64, PAUSE_NS = 100000 };

static timer_t timer;
static int steps_left;
/** How many signals found the stack pointer half restored. The test reads it from a shared file. */
static uint64_t *hits;

static int is_in_generated_code(const greg_t *registers) {
  struct dl_find_object library;
  return _dl_find_object((void *)registers[REG_RIP], &library) != 0;
}

static int is_stack_pointer_half_restored(const greg_t *registers) {
  static const unsigned char sub_r10_from_rsp[] = {0x4c, 0x29, 0xd4};
  return registers[REG_RSP] == registers[REG_RBP] &&
         memcmp((void *)registers[REG_RIP], sub_r10_from_rsp, sizeof sub_r10_from_rsp) == 0;
}

/** Handles both the timer, which starts a burst, and each step. */
static void on_signal(int number, siginfo_t *info, void *context) {
  (void)info;
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  if (is_stack_pointer_half_restored(registers)) __atomic_add_fetch(hits, 1, __ATOMIC_RELAXED);
  steps_left = number == SIGTRAP ? steps_left - 1 : STEPS_IN_A_BURST;
  if (steps_left > 0 && is_in_generated_code(registers)) {
    registers[REG_EFL] |= TRAP_FLAG;
  } else {
    registers[REG_EFL] &= ~TRAP_FLAG;
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = PAUSE_NS}, NULL);
  }
}

/** Replaces libc's `poll`, so that the timer does not keep waking a thread that has nothing to do. */
int poll(struct pollfd *files, nfds_t count, int timeout_ms) {
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, NULL, &blocked);
  sigaddset(&blocked, SIGRTMAX);
  struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
  return ppoll(files, count, timeout_ms < 0 ? NULL : &timeout, &blocked);
}

__attribute__((constructor)) static void start_storm(void) {
  if (strcmp(program_invocation_short_name, "WebKitWebProcess") != 0) return;
  int file = open(getenv("SIGNAL_STORM_HITS"), O_RDWR | O_CLOEXEC);
  hits = mmap(NULL, sizeof *hits, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (hits == MAP_FAILED) abort();

  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
  sigfillset(&action.sa_mask);
  sigaction(SIGTRAP, &action, NULL);
  sigaction(SIGRTMAX, &action, NULL);

  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMAX};
  event._sigev_un._tid = gettid();
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) abort();
  raise(SIGRTMAX);
}
