// Runs single instructions from each of a few states, and reports what they change.
//
// It reads one `request` at a time. For each state it answers with five bytes: whether the code came to
// its end, loaded, stored, and depended on a cell that it should not use, and the number of cells that
// changed. Each of those follows, as its index, its old bytes and its new ones.
//
// runner.rs supplies the constants and the assembly. Since no register survives a run, nothing returns:
// the end of a run and every signal come to `resume` on a fresh stack.

typedef unsigned long word;
typedef unsigned char byte;
enum { PAGE = 0x4000, MOST_PAGES = 8, WORDS = CELL / sizeof(word) };
enum { LOADS = 1, STORES, DEPENDS, COUNT };
typedef word Cells[CELLS][WORDS];

extern Cells states[STATES];
extern byte slot_0[], slot_1[];
long system_call(word, word, word, word, word number);
// Each loads `before`, runs its slot, saves to `after` and goes to `land`.
_Noreturn void run_0(void), run_1(void), land(void);

// Every access to it faults at first, which is how accesses are seen.
__attribute__((section(".bss.arena"))) byte arena[ARENA_END - ARENA_START];
__attribute__((aligned(64))) Cells before, after;
__attribute__((aligned(64))) byte stack[0x10000];
static Cells idle[STATES], first_try;
static byte signal_stack[0x40000], answer[STATES * (5 + CELLS * (1 + 2 * CELL))];
static word pages[MOST_PAGES], is_written[MOST_PAGES], page_count, state, length;
static int has_started, knows_idle;
static enum { FIRST, OTHER_REGISTERS, OTHER_MEMORY } attempt;
static struct {
  word code[SLOT / sizeof(word)];
  byte is_unused[CELLS];
} request;

static void copy(void *to, const void *from, word size) {
  for (word at = 0; at < size / sizeof(word); at++)
    ((word *)to)[at] = ((const word *)from)[at];
}

static int differ(const void *a, const void *b, word size) {
  for (word at = 0; at < size / sizeof(word); at++)
    if (((const word *)a)[at] != ((const word *)b)[at])
      return 1;
  return 0;
}

static void append(const void *bytes, word size) {
  for (word at = 0; at < size; at++)
    answer[length++] = ((const byte *)bytes)[at];
}

static void protect(word page, word access) { system_call(page, PAGE, access, 0, MPROTECT); }

static _Noreturn void run(void) {
  copy(before, states[state], sizeof before);
  for (word cell = 0; attempt == OTHER_REGISTERS && cell < CELLS; cell++)
    if (request.is_unused[cell])
      copy(before[cell], states[(state + 7) % STATES][cell], CELL);
  copy(after, idle[state], sizeof after);
  state & 1 ? run_1() : run_0();
  __builtin_unreachable();
}

static void start(void) {
  // The flags are SA_NODEFER, SA_ONSTACK and SA_SIGINFO, and SA_RESTORER, which x86 insists on.
#ifdef __mips__
  word alternate[] = {(word)signal_stack, sizeof signal_stack, 0}, set_size = 16;
  static word action[6] = {0x48000008, (word)land};
#else
  word alternate[] = {(word)signal_stack, 0, sizeof signal_stack}, set_size = 8;
  static word action[6] = {(word)land, 0x4c000004};
#endif
  system_call((word)alternate, 0, 0, 0, SIGALTSTACK);
  for (word signal = 4; signal <= 11; signal++)
    system_call(signal, (word)action, 0, set_size, SIGACTION);
  system_call(ARENA_START, sizeof arena, 0, 0, MPROTECT);
}

// The first fault on a page lets it be read, and the second lets it be written.
static int allow(word address) {
  word page = address & -PAGE, known = 0;
  while (known < page_count && pages[known] != page)
    known++;
  if (address - ARENA_START >= sizeof arena || known == MOST_PAGES)
    return 0;
  protect(page, 3);
  if (known < page_count)
    return !is_written[known]++;
  pages[page_count] = page;
  is_written[page_count++] = 0;
  // Some instructions accept little but zeros.
  unsigned random = attempt == OTHER_MEMORY ? ~state : state % 3 ? state : 0;
  for (word at = 0; at < PAGE / 4; at++) {
    random ^= random << 13, random ^= random >> 17, random ^= random << 5;
    ((unsigned *)page)[at] = random;
  }
  protect(page, 1);
  return 1;
}

// Takes the pages back, and gives a hash of those that were written.
static word release(byte *loads, byte *stores) {
  word hash = 0;
  for (; page_count > 0; protect(pages[page_count], 0)) {
    word *page = (word *)pages[--page_count];
    *(is_written[page_count] ? stores : loads) = 1;
    for (word at = 0; is_written[page_count] && at < PAGE / sizeof(word); at++)
      hash = (hash ^ hash >> 15) * 33 + page[at];
  }
  return hash;
}

static void report(int has_ended) {
  static byte *head;
  static word first_hash;
  byte loads = 0, stores = 0;
  word hash = release(&loads, &stores);
  switch (attempt) {
  case FIRST:
    head = answer + length;
    append((byte[]){has_ended, loads, stores, 0, 0}, 5);
    if (!has_ended)
      return;
    for (word cell = 0; cell < CELLS; cell++)
      if (differ(idle[state][cell], after[cell], CELL)) {
        head[COUNT]++;
        answer[length++] = cell;
        append(idle[state][cell], CELL);
        append(after[cell], CELL);
      }
    copy(first_try, after, sizeof after);
    first_hash = hash;
    attempt = OTHER_REGISTERS;
    run();
  case OTHER_REGISTERS:
    head[DEPENDS] = !has_ended || hash != first_hash;
    for (word cell = 0; cell < CELLS; cell++)
      head[DEPENDS] |= !request.is_unused[cell] && differ(first_try[cell], after[cell], CELL);
    // A load from a page that is also written shows only in results that depend on what was there.
    attempt = OTHER_MEMORY;
    if (head[STORES] && !head[LOADS])
      run();
    break;
  case OTHER_MEMORY:
    head[LOADS] = has_ended && differ(first_try, after, sizeof after);
  }
  attempt = FIRST;
}

static void next_instruction(void) {
  if (system_call(1, (word)answer, length, 0, WRITE) != length ||
      system_call(0, (word)&request, SLOT + CELLS, 0, READ) != SLOT + CELLS)
    system_call(0, 0, 0, 0, EXIT);
  copy(slot_0, request.code, SLOT);
  copy(slot_1, request.code, SLOT);
  knows_idle = 1, state = length = 0;
}

_Noreturn void resume(word signal, word *information) {
  if (!has_started) {
    has_started = 1;
    start();
    run();
  }
  if (!knows_idle && signal)
    system_call(1, 0, 0, 0, EXIT);
  if (signal == 11 && allow(information[sizeof(word) == 8 ? 2 : 3]))
    run();
  // The slots start with nothing to do, which shows how each state reads back.
  knows_idle ? report(!signal) : copy(idle[state], after, sizeof after);
  if (++state == STATES)
    next_instruction();
  run();
}
