"""The seccomp filter: the system calls that student code may make. Any other fails with EPERM.

What is absent matters most: the network, new processes, exec, signals, ptrace, chmod, chown,
timestamps, extended attributes, links, System V IPC, io_uring, namespaces and prctl.
"""

import errno
import os
import tempfile

_ALLOWED = """
    read write readv writev pread64 pwrite64 sendfile lseek close close_range dup dup2 dup3
    pipe pipe2 poll ppoll select pselect6 ftruncate fsync fdatasync umask
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat
    rename renameat renameat2
    brk mmap munmap mremap mprotect madvise
    futex set_robust_list rseq sched_yield sched_getaffinity getcpu
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall
    alarm setitimer getitimer pause nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit
    getpid gettid getppid getuid geteuid getgid getegid uname sysinfo getrandom
    epoll_create1 epoll_ctl epoll_wait epoll_pwait recvfrom getsockname
    exit exit_group
"""
_CLONE_THREAD = 0x10000


def seccomp_program() -> bytes:
    """The compiled filter. Raises if libseccomp is missing."""
    import fcntl
    import socket
    import termios

    import pyseccomp
    from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg

    rules = pyseccomp.SyscallFilter(ERRNO(errno.EPERM))

    def add(name: str, *conditions: object, action: int = ALLOW) -> None:
        if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) >= 0:
            rules.add_rule(action, name, *conditions)

    for name in _ALLOWED.split():
        add(name)
    # Before Linux 6.2, Landlock would let O_TRUNC empty a file that is opened for reading.
    for name, flags in (("open", 1), ("openat", 2)):
        add(name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            add(name, Arg(flags, MASKED_EQ, os.O_ACCMODE, mode))
    # Threads only. A filter cannot see clone3's flags; ENOSYS makes libc fall back to clone.
    add("clone", Arg(0, MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    add("clone3", action=ERRNO(errno.ENOSYS))
    add("prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0))
    # asyncio wakes itself through a connected pair of sockets, which can reach nothing else.
    add("socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM))
    add("sendto", Arg(4, EQ, 0))
    # Not F_SETOWN or F_SETLEASE, which reach other processes.
    for command in ("DUPFD", "DUPFD_CLOEXEC", "GETFD", "SETFD", "GETFL", "SETFL", "GETLK", "SETLK"):
        add("fcntl", Arg(1, EQ, getattr(fcntl, f"F_{command}")))
    for request in (termios.TCGETS, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO):
        add("ioctl", Arg(1, EQ, request))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
