/* Preloaded into one of LLVM's tools, this stops it just before `main` and runs `main` in a fork
   for each request from `forking.py`. A request is a list of strings that each end in a null: the
   timeout in ms, the folder, the number of arguments, the arguments and the environment. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

typedef int Main(int, char **, char **);
static Main *real_main;
static char request[1 << 18], *words[sizeof request + 2];

static int run(ssize_t size) {
  int count = 0, argc = 0;
  for (char *at = request; at < request + size; at += strlen(at) + 1) {
    words[count++] = at;
    if (count == 3) argc = atoi(at);
    if (count == 3 + argc) words[count++] = NULL;
  }
  long ms = atol(words[0]);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {ms / 1000, ms % 1000 * 1000}}, NULL);
  if (chdir(words[1])) abort();
  environ = words + 4 + argc;
  return real_main(argc, words + 3, environ);
}

static int serve(int argc, char **argv, char **environment) {
  int channel = atoi(argv[1]), status;
  for (ssize_t size; (size = read(channel, request, sizeof request)) > 0;) {
    pid_t child = fork();
    if (child == 0) return close(channel), run(size);
    if (child < 0 || waitpid(child, &status, 0) < 0 || write(channel, &status, sizeof status) < 0)
      break;
  }
  _exit(0);
}

int __libc_start_main(Main *main, int argc, char **argv, void *a, void *b, void *c, void *d) {
  real_main = main;
  __typeof__(__libc_start_main) *start = dlsym(RTLD_NEXT, "__libc_start_main");
  return start(serve, argc, argv, a, b, c, d);
}
