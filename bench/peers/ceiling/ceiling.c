// The limit for a server on this kernel: one epoll loop that parses nothing and
// sends back whatever it receives.
//
//	cc -O2 -o ceiling ceiling.c && ./ceiling PORT
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

static char in[1 << 16];

int main(int argc, char **argv) {
	if (argc != 2) {
		fputs("usage: ceiling PORT\n", stderr);
		return 2;
	}
	int on = 1, listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), epoll = epoll_create1(0);
	struct sockaddr_in addr = {.sin_family = AF_INET, .sin_port = htons(atoi(argv[1])), .sin_addr = {htonl(INADDR_LOOPBACK)}};
	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
	setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on); // connections inherit it
	if (bind(listener, (void *)&addr, sizeof addr) || listen(listener, 4096) ||
	    epoll_ctl(epoll, EPOLL_CTL_ADD, listener, &(struct epoll_event){EPOLLIN, {.fd = listener}})) {
		perror("ceiling");
		return 1;
	}

	for (struct epoll_event events[1024];;) {
		int ready = epoll_wait(epoll, events, 1024, -1);
		for (int i = 0; i < ready; i++) {
			int fd = events[i].data.fd;
			if (fd == listener) {
				// Connections block, so that send takes everything with no buffer here.
				while ((fd = accept(listener, NULL, NULL)) >= 0)
					epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}});
				continue;
			}
			long n = recv(fd, in, sizeof in, MSG_DONTWAIT);
			if (n > 0) send(fd, in, n, MSG_NOSIGNAL);
			else if (n == 0 || errno != EAGAIN) close(fd);
		}
	}
}
