#include "common/os/sock_diag.h"

#include "common/cleanup.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { REPLY_SIZE = 32 * 1024 };

static int open_link(void)
{
	return socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
}

/* A private collector inherits the program's seccomp filter, which may kill for the attempt. */
static bool survives_opening(void)
{
	if (prctl(PR_GET_SECCOMP) == 0)
		return true;
	pid_t child = fork();
	if (child == 0)
		_exit(prctl(PR_SET_DUMPABLE, 0) != 0 || open_link() < 0);
	int status;
	return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static bool may_open_link(void)
{
	static int may = -1;
	if (may < 0)
		may = survives_opening();
	return may;
}

typedef void reply_visitor(void *context, const void *body, size_t size);

/* The kernel answers within our own calls, so nothing here waits. */
static void ask(const void *request, size_t size, int flags, reply_visitor *visit, void *context)
{
	static _Alignas(struct nlmsghdr) char replies[REPLY_SIZE];
	struct nlmsghdr header = { .nlmsg_len = NLMSG_LENGTH(size),
				   .nlmsg_type = SOCK_DIAG_BY_FAMILY,
				   .nlmsg_flags = NLM_F_REQUEST | flags };
	struct iovec parts[] = { { &header, sizeof header }, { (void *)request, size } };
	AUTO_CLOSE int link = may_open_link() ? open_link() : -1;
	if (link < 0 ||
	    sendmsg(link, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = COUNT_OF(parts) }, 0) <
		    0)
		return;
	for (ssize_t left; (left = recv(link, replies, sizeof replies, 0)) > 0;)
		for (const struct nlmsghdr *reply = (void *)replies; NLMSG_OK(reply, left);
		     reply = NLMSG_NEXT(reply, left))
			if (reply->nlmsg_type == SOCK_DIAG_BY_FAMILY)
				visit(context, NLMSG_DATA(reply), NLMSG_PAYLOAD(reply, 0));
}

struct unix_query {
	struct unix_socket *out;
	bool is_answered;
};

static void take_unix(void *context, const void *body, size_t size)
{
	struct unix_query *query = context;
	struct unix_socket *out = query->out;
	const struct unix_diag_msg *message = body;
	if (size < sizeof *message)
		return;
	query->is_answered = true;
	out->is_listening = message->udiag_state == TCP_LISTEN;
	ssize_t left = (ssize_t)(size - sizeof *message);
	for (const struct rtattr *field = (const void *)(message + 1); RTA_OK(field, left);
	     field = RTA_NEXT(field, left)) {
		size_t length = RTA_PAYLOAD(field);
		if (field->rta_type == UNIX_DIAG_PEER && length == sizeof(uint32_t))
			out->peer = *(const uint32_t *)RTA_DATA(field);
		if (field->rta_type != UNIX_DIAG_NAME || !length)
			continue;
		memcpy(out->name, RTA_DATA(field), MIN(length, sizeof out->name - 1));
		out->name[0] = (char)(out->name[0] ?: '@');
	}
}

bool sock_diag_unix(uint64_t inode, struct unix_socket *out)
{
	struct unix_diag_req request = { .sdiag_family = AF_UNIX,
					 .udiag_states = UINT32_MAX,
					 .udiag_ino = inode,
					 .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
					 .udiag_cookie = { INET_DIAG_NOCOOKIE,
							   INET_DIAG_NOCOOKIE } };
	*out = (struct unix_socket){ 0 };
	struct unix_query query = { out, false };
	ask(&request, sizeof request, 0, take_unix, &query);
	return query.is_answered;
}

static struct endpoint endpoint_of(int family, const uint32_t address[4], uint16_t port)
{
	struct endpoint endpoint = { .port = ntohs(port) };
	const uint32_t mapped[] = { 0, 0, htonl(UINT16_MAX), address[0] };
	memcpy(&endpoint.address, family == AF_INET ? mapped : address, sizeof mapped);
	return endpoint;
}

static void take_inet(void *context, const void *body, size_t size)
{
	const struct inet_diag_msg *message = body;
	if (size < sizeof *message || !message->idiag_inode)
		return;
	const struct inet_diag_sockid *id = &message->id;
	ARRAY_PUSH(*(inet_socket_list *)context,
		   (struct inet_socket){
			   message->idiag_inode,
			   endpoint_of(message->idiag_family, id->idiag_src, id->idiag_sport),
			   endpoint_of(message->idiag_family, id->idiag_dst, id->idiag_dport) });
}

void sock_diag_inet(int protocol, inet_socket_list *out)
{
	const int families[] = { AF_INET, AF_INET6 };
	for (size_t i = 0; i < COUNT_OF(families); i++) {
		struct inet_diag_req_v2 request = { .sdiag_family = families[i],
						    .sdiag_protocol = protocol,
						    .idiag_states = ~(1u << TCP_TIME_WAIT) };
		ask(&request, sizeof request, NLM_F_DUMP, take_inet, out);
	}
}
