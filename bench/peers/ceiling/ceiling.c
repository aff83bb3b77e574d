// The limit for a server on this kernel: one epoll loop that parses nothing.
//
//	cc -O2 -o ceiling ceiling.c && ./ceiling PORT [[SIZE REPLY] SIZE REPLY]
//
// With only a port it sends back whatever it receives. Otherwise it sends REPLY,
// given in hex, for every SIZE bytes. Of two such pairs, the first is a handshake
// that each connection begins with.
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

static char in[1 << 16];

// An exchange holds as many copies of its reply as one read can ask for.
static struct exchange {
	long size, reply_size;
	char *replies;
} handshake, request;

// What each descriptor has sent of its next request; negative in the handshake.
static long received[1 << 20];

static void usage(void) {
	fputs("usage: ceiling PORT [[SIZE REPLY] SIZE REPLY]\n", stderr);
	exit(2);
}

static struct exchange parse(char **pair) {
	struct exchange x = {.size = atol(pair[0]), .reply_size = strlen(pair[1]) / 2};
	if (x.size < 1 || x.reply_size < 1 || strspn(pair[1], "0123456789abcdef") != strlen(pair[1]) || strlen(pair[1]) % 2) usage();
	long total = (sizeof in / x.size + 1) * x.reply_size;
	if (!(x.replies = malloc(total))) {
		perror("ceiling");
		exit(1);
	}
	for (long i = 0; i < x.reply_size; i++) sscanf(pair[1] + 2 * i, "%2hhx", (unsigned char *)&x.replies[i]);
	for (long i = x.reply_size; i < total; i++) x.replies[i] = x.replies[i - x.reply_size];
	return x;
}

static void answer(int fd, long n) {
	if (!request.size) {
		send(fd, in, n, MSG_NOSIGNAL);
		return;
	}
	long have = received[fd] + n;
	if (received[fd] < 0 && have >= 0) send(fd, handshake.replies, handshake.reply_size, MSG_NOSIGNAL);
	if (have >= request.size) send(fd, request.replies, have / request.size * request.reply_size, MSG_NOSIGNAL);
	received[fd] = have < 0 ? have : have % request.size;
}

int main(int argc, char **argv) {
	if (argc != 2 && argc != 4 && argc != 6) usage();
	if (argc > 2) request = parse(argv + argc - 2);
	if (argc > 4) handshake = parse(argv + 2);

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
				while ((fd = accept(listener, NULL, NULL)) >= 0) {
					if (fd >= (int)(sizeof received / sizeof *received)) {
						close(fd);
						continue;
					}
					if (request.size) received[fd] = -handshake.size;
					epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}});
				}
				continue;
			}
			long n = recv(fd, in, sizeof in, MSG_DONTWAIT);
			if (n > 0) answer(fd, n);
			else if (n == 0 || errno != EAGAIN) close(fd);
		}
	}
}
