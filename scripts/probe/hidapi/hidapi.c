/* Stands in for hidapi under OpenOCD, by LD_PRELOAD. Its one device is the socket $PROBE_SOCKET. */
#include <hidapi/hidapi.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct hid_device_ {
    int socket;
};

struct hid_device_info *hid_enumerate(unsigned short vendor, unsigned short product) {
    (void)vendor, (void)product;
    struct hid_device_info *only = malloc(sizeof *only);
    if (only) {
        *only = (struct hid_device_info){
            .path = getenv("PROBE_SOCKET"),
            .vendor_id = 0x1209,
            .product_id = 0x0001,
            .product_string = L"Simulated CMSIS-DAP",
        };
    }
    return only;
}

void hid_free_enumeration(struct hid_device_info *devices) {
    free(devices);
}

hid_device *hid_open_path(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    hid_device *device = malloc(sizeof *device);
    if (!device) return NULL;
    device->socket = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (connect(device->socket, (struct sockaddr *)&address, sizeof address) == 0) return device;
    hid_close(device);
    return NULL;
}

void hid_close(hid_device *device) {
    close(device->socket);
    free(device);
}

/* The first byte is the report's number. */
int hid_write(hid_device *device, const unsigned char *report, size_t length) {
    return send(device->socket, report + 1, length - 1, 0) < 0 ? -1 : (int)length;
}

int hid_read_timeout(hid_device *device, unsigned char *report, size_t length, int milliseconds) {
    struct pollfd wanted = {.fd = device->socket, .events = POLLIN};
    return poll(&wanted, 1, milliseconds) > 0 ? (int)recv(device->socket, report, length, 0) : 0;
}

int hid_init(void) {
    return 0;
}

int hid_exit(void) {
    return 0;
}
