#include "cli/child.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t recipient;
static struct sigaction earlier_actions[NSIG];

static bool is_passed_on(int number) {
    return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM ||
           number == SIGUSR1 || number == SIGUSR2 || number == SIGALRM || number == SIGWINCH ||
           number >= SIGRTMIN;
}

static void pass_on(int number, siginfo_t *info, G_GNUC_UNUSED void *context) {
    int saved_errno = errno;
    // The terminal signals the whole process group, so the child has those already. Only a
    // hang-up goes to the session leader alone.
    bool child_has_it = info->si_code == SI_KERNEL ? number != SIGHUP || getsid(0) != getpid()
                                                   : info->si_pid == recipient;
    if (!child_has_it)
        kill(recipient, number);
    errno = saved_errno;
}

static void start_passing_on(pid_t pid) {
    recipient = pid;
    struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (int number = 1; number <= SIGRTMAX; number++)
        if (is_passed_on(number))
            sigaction(number, &action, &earlier_actions[number]);
    signal(SIGCHLD, SIG_DFL); // if it came to us ignored, the child's status would be lost
}

static void stop_passing_on(void) {
    for (int number = 1; number <= SIGRTMAX; number++)
        if (is_passed_on(number))
            sigaction(number, &earlier_actions[number], NULL);
}

static G_NORETURN void await_exec(int gate, char **command, char **environment) {
    char go;
    if (read(gate, &go, 1) == 1) {
        execvpe(command[0], command, environment ? environment : environ);
        int cause = errno;
        send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(127);
}

static void set_error(GError **error, const struct child *child, int cause) {
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "cannot run %s: %s",
                child->program, g_strerror(cause));
}

bool child_fork(struct child *child, char **command, char **environment, GError **error) {
    child->program = command[0];
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        set_error(error, child, errno);
        return false;
    }
    child->pid = fork();
    if (child->pid == 0) {
        close(ends[0]);
        await_exec(ends[1], command, environment);
    }
    if (child->pid < 0) {
        set_error(error, child, errno);
        close(ends[0]);
    } else {
        child->gate = ends[0];
        start_passing_on(child->pid);
    }
    close(ends[1]);
    return child->pid > 0;
}

int child_exec(struct child *child, GError **error) {
    int cause;
    send(child->gate, "", 1, MSG_NOSIGNAL);
    bool failed = read(child->gate, &cause, sizeof cause) == sizeof cause;
    close(child->gate);
    if (!failed)
        return 0;
    child_wait(child);
    set_error(error, child, cause);
    return cause == ENOENT ? 127 : 126;
}

int child_wait(struct child *child) {
    // The child stays a zombie until the handlers are gone, so its number cannot be reused.
    siginfo_t info;
    TEMP_FAILURE_RETRY(waitid(P_PID, child->pid, &info, WEXITED | WNOWAIT));
    stop_passing_on();
    int status = 0;
    waitpid(child->pid, &status, 0);
    return status;
}

int child_end_alike(int wait_status) {
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); // our core would replace the child's
    signal(WTERMSIG(wait_status), SIG_DFL);
    raise(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status); // the signal is blocked, or we are process 1
}
