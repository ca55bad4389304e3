/* The `main` of a compiled version, which makes one run and exits.
 *
 * Standard input is the memory file that `arena.py` lays out. The generated code passes every value
 * through `lx_slot`, so that nothing here depends on MLIR's calling convention. */
#define _GNU_SOURCE
#include <fenv.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

typedef int64_t word;
enum { SLOT = 4096, TABLE_LANES = 1024, TABLE = 16 * TABLE_LANES, MOST_EVENTS = 200000 };
enum { RETURNED = 1, ABORTED, UNDEFINED, WRAPPED, CRASHED, OVERRAN, FREED };
enum { FUEL = FREED + 1, TIME, MEMORY, EVENTS };
enum { RETURN = 0 }; /* The key of the event that holds the function's results. */
enum { STACK = 1 << 30, CANARY = 64, CANARY_BYTE = 0xA5, LIVE = 0x11FE, MOST_PASSED = 64 };

/* `Control` in `arena.py` has the same fields. */
static struct {
  word entry, fuel, microseconds, memory, garbage, rounding, seed, effects_write, last_effect;
  word regions, marks, slots_at, tables_at, marks_at, trace_at;
  word stop, site, index, size, work, unspecified, used_seed, trace_length;
  struct { word address, at, length, is_constant, is_freed; } region[];
} *control;

/* The generated code uses these. The state is the work, the fuel, the byte in uninitialized memory,
 * and the last op whose result was unspecified. */
word lx_state[4];
_Alignas(SLOT) char lx_slot[SLOT];
extern char lx_entered[];
void lx_main(word entry);

static char *arena, *stack;
static word arena_size, events, draws, has_returned;

_Noreturn void lx_stop(word stop, word site, word index, word size) {
  control->stop = stop, control->site = site, control->index = index, control->size = size;
  control->work = lx_state[0], control->unspecified = lx_state[3];
  memcpy(arena + control->marks_at, lx_entered, control->marks);
  _exit(0);
}

static void on_signal(int number, siginfo_t *info, void *context) {
  char *at = info->si_addr;
  if (number == SIGPROF) lx_stop(TIME, 0, 0, 0);
  if (number == SIGSEGV && at >= stack - STACK && at < stack) lx_stop(MEMORY, 0, 0, 0);
  lx_stop(CRASHED, 0, number, (word)at);
}

static word region_of(void *pointer) {
  for (word k = 0; k < control->regions; k++)
    if ((uint64_t)pointer - control->region[k].address <= (uint64_t)control->region[k].length)
      return k;
  return -1;
}

/* Allocations have a canary on each side, and are in a list so that leaked ones are checked too. */
typedef struct Allocation {
  struct Allocation *before, *after;
  word size, state;
  char canary[CANARY];
} Allocation;
static Allocation live = {&live, &live};

static void check_canaries(Allocation *a) {
  char *end = (char *)(a + 1) + a->size;
  for (int k = 0; k < CANARY; k++)
    if (a->canary[k] != (char)CANARY_BYTE || end[k] != (char)CANARY_BYTE) lx_stop(OVERRAN, 0, 0, 0);
}

void *_mlir_memref_to_llvm_alloc(word size) {
  Allocation *a = size < 0 || size > control->memory ? 0 : malloc(sizeof *a + size + CANARY);
  if (!a) lx_stop(MEMORY, 0, 0, 0);
  *a = (Allocation){&live, live.after, size, LIVE};
  live.after = live.after->before = a;
  memset(a->canary, CANARY_BYTE, CANARY);
  memset(a + 1, lx_state[2], size);
  memset((char *)(a + 1) + size, CANARY_BYTE, CANARY);
  return a + 1;
}

void _mlir_memref_to_llvm_free(void *pointer) {
  word region = region_of(pointer);
  if (region >= 0) {
    if (control->region[region].is_freed++) lx_stop(FREED, 0, 0, 0);
    return;
  }
  Allocation *a = (Allocation *)pointer - 1;
  if (a->state != LIVE) lx_stop(FREED, 0, 0, 0);
  check_canaries(a);
  a->before->after = a->after, a->after->before = a->before, a->state = 0;
  /* A later read then counts as one of uninitialized memory. The barrier keeps these stores. */
  memset(pointer, lx_state[2], a->size);
  __asm__ volatile("" ::: "memory");
  free(a);
}

/* A memref descriptor. Its shape is the sizes, followed by the strides. */
typedef struct { char *allocated, *aligned; word offset, shape[]; } Descriptor;
typedef struct { word rank; Descriptor *descriptor; } Unranked;

static word count_of(Unranked *m) {
  word count = 1;
  for (word axis = 0; axis < m->rank; axis++) count *= m->descriptor->shape[axis];
  return count;
}

/* Returns the address of an element, given its position in row-major order. */
static char *element(Unranked *m, word size, word position) {
  word offset = m->descriptor->offset, *shape = m->descriptor->shape;
  for (word axis = m->rank; axis-- && position; position /= shape[axis])
    offset += position % shape[axis] * shape[m->rank + axis];
  return m->descriptor->aligned + offset * size;
}

/* Returns how many elements in a row are adjacent in memory. */
static word run_length(Unranked *m) {
  word *shape = m->descriptor->shape;
  return m->rank && shape[2 * m->rank - 1] == 1 ? shape[m->rank - 1] : 1;
}

/* MLIR's own library has this too, but loading it would take longer than most runs. */
void memrefCopy(word size, Unranked *from, Unranked *to) {
  word run = run_length(from) == run_length(to) ? run_length(from) : 1;
  for (word k = 0, count = count_of(from); k < count; k += run)
    memmove(element(to, size, k), element(from, size, k), run * size);
}

void lx_fetch(word slot, word size) {
  memcpy(lx_slot, arena + control->slots_at + slot * SLOT, size);
}

static void append(const void *data, word size) {
  if (size > arena_size - control->trace_at - control->trace_length) lx_stop(MEMORY, 0, 0, 0);
  memcpy(arena + control->trace_at + control->trace_length, data, size);
  control->trace_length += size;
}

/* The allocations among the operands of the current event, to show which of them are the same. */
static char *passed[MOST_PASSED];
static word passed_count;

static word number_of(char *pointer) {
  for (word k = 0; k < passed_count; k++)
    if (passed[k] == pointer) return k;
  if (passed_count == MOST_PASSED) return MOST_PASSED;
  passed[passed_count] = pointer;
  return passed_count++;
}

static int is_live(char *pointer) {
  extern char __executable_start[], _end[];
  if (pointer >= stack && pointer < stack + STACK) return !has_returned;
  if (pointer >= __executable_start && pointer < _end) return 1;
  for (Allocation *a = live.after; a != &live; a = a->after)
    if ((uint64_t)(pointer - (char *)(a + 1)) <= (uint64_t)a->size) return 1;
  return 0;
}

void lx_event(word key) {
  passed_count = 0, has_returned = key == RETURN;
  if (++events > MOST_EVENTS) lx_stop(EVENTS, 0, 0, 0);
  draws = key + (events << 32);
  append(&key, sizeof key);
}

/* An external call may end the program. */
void lx_may_exit(void) {
  if (events == control->last_effect) lx_stop(ABORTED, 0, 0, 0);
}

void lx_clear(word size) { memset(lx_slot, 0, size); }
void lx_record(word size) { append(lx_slot, size); }

void lx_record_memref(word size) {
  Unranked *m = (Unranked *)lx_slot;
  word region = region_of(m->descriptor->aligned), count = count_of(m), run = run_length(m);
  if (region < 0 ? !is_live(m->descriptor->aligned) : control->region[region].is_freed)
    lx_stop(FREED, 0, 0, 0);
  /* A memref is identified by its address, or by a small number. A constant has no identity. */
  word head[] = {region < 0 ? 1 + number_of(m->descriptor->aligned) : 0, m->rank};
  if (region >= 0 && !control->region[region].is_constant) head[0] = (word)element(m, size, 0);
  append(head, sizeof head);
  append(m->descriptor->shape, 2 * m->rank * sizeof(word));
  for (word k = 0; k < count; k += run) append(element(m, size, k), run * size);
}

/* What an external call returns and writes depends only on the seed and its place in the trace. */
static void invent(char *to, word table, word lane_size, word size) {
  control->used_seed = 1;
  for (word at = 0; at < size; at += lane_size) {
    uint64_t hash = (++draws ^ control->seed) * 0x9E3779B97F4A7C15u;
    hash = (hash ^ hash >> 29) * 0xBF58476D1CE4E5B9u;
    word lane = (hash >> 32) % TABLE_LANES;
    memcpy(to + at, arena + control->tables_at + table * TABLE + lane * lane_size, lane_size);
  }
}

void lx_invent(word table, word lane_size, word size) { invent(lx_slot, table, lane_size, size); }

void lx_overwrite(word table, word lane_size, word size, word always) {
  Unranked *m = (Unranked *)lx_slot;
  word region = region_of(m->descriptor->aligned), run = run_length(m);
  if (!(always || control->effects_write) || (region >= 0 && control->region[region].is_constant))
    return;
  for (word k = 0, count = count_of(m); k < count; k += run)
    invent(element(m, size, k), table, lane_size, run * size);
}

/* LLVM calls this to round to bf16, and not every C compiler's library has it. The result is the
 * low half of a float register. */
float __truncsfbf2(float value) {
  uint32_t bits;
  memcpy(&bits, &value, 4);
  bits = value != value ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  memcpy(&value, &bits, 4);
  return value;
}

static void run(void) {
  fesetround(control->rounding > 0 ? FE_UPWARD : control->rounding ? FE_DOWNWARD : FE_TONEAREST);
  lx_main(control->entry);
  for (Allocation *a = live.after; a != &live; a = a->after) check_canaries(a);
  lx_stop(RETURNED, 0, 0, 0);
}

static void limit(int resource, word amount) {
  setrlimit(resource, &(struct rlimit){amount, amount});
}

int main(void) {
  struct stat file;
  if (fstat(0, &file)) return 1;
  arena = mmap(0, arena_size = file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, 0, 0);
  if (arena == MAP_FAILED) return 1;
  control = (void *)arena;
  /* The regions are far apart, so that an access outside one finds no page. */
  for (word k = 0; k < control->regions; k++) {
    void *address = (void *)control->region[k].address;
    int access = control->region[k].is_constant ? PROT_READ : PROT_READ | PROT_WRITE;
    int flags = MAP_SHARED | MAP_POPULATE | MAP_FIXED_NOREPLACE;
    if (mmap(address, control->region[k].length, access, flags, 0, control->region[k].at) != address)
      return 1;
  }
  /* The stack is large, as a memref.alloca may be, and has as much unmapped memory below it. */
  stack = mmap(0, 2L * STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stack == MAP_FAILED || mprotect(stack += STACK, STACK, PROT_READ | PROT_WRITE)) return 1;
  static char for_signals[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = for_signals, .ss_size = sizeof for_signals}, 0);
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF};
  for (size_t k = 0; k < sizeof signals / sizeof *signals; k++) sigaction(signals[k], &action, 0);
  word time = control->microseconds;
  limit(RLIMIT_CORE, 0);
  limit(RLIMIT_DATA, control->memory + STACK);
  limit(RLIMIT_CPU, time / 1000000 + 2);
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {time / 1000000, time % 1000000}}, 0);
  lx_state[1] = control->fuel, lx_state[2] = control->garbage;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
  makecontext(&context, run, 0);
  setcontext(&context);
  return 1;
}
