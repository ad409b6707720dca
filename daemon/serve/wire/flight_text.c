#include "serve/wire/flight_text.h"

#include "base/hex.h"
#include "serve/wire/framing.h"

enum {
	MOST_PACKED_BYTES = (RT_MOST_FLIGHT_BYTES - 1) / 2
};

Rt__FlightOptions rt_flight_options_message(const struct rt_flight_options *options)
{
	Rt__FlightOptions message = RT__FLIGHT_OPTIONS__INIT;
	message.keep_ns = options->keep_ns;
	message.memory_bytes = options->memory_bytes;
	message.hourly_bytes = options->hourly_bytes;
	message.triggers = (char **)options->triggers.items;
	message.n_triggers = options->triggers.count;
	return message;
}

struct rt_error *rt_flight_text_write(const struct rt_flight_options *options,
				      char out[static RT_MOST_FLIGHT_BYTES])
{
	const Rt__FlightOptions message = rt_flight_options_message(options);
	uint8_t packed[MOST_PACKED_BYTES];
	if (protobuf_c_message_get_packed_size(&message.base) > sizeof(packed))
		return rt_error_new("the triggers pass the limit of %zu bytes; join some with '*'",
				    sizeof(packed));
	rt_hex_write(packed, protobuf_c_message_pack(&message.base, packed), out);
	return NULL;
}

struct rt_error *rt_flight_text_read(const char text[static RT_MOST_FLIGHT_BYTES],
				     Rt__FlightOptions **out)
{
	uint8_t packed[MOST_PACKED_BYTES];
	size_t size;
	struct rt_error *err = NULL;
	if (!rt_hex_read(text, packed, sizeof(packed), &size))
		err = rt_error_new("it is not hexadecimal");
	else if (size)
		err = rt_wire_unpack(&rt__flight_options__descriptor, packed, size, (void *)out);
	return err ? rt_error_advise(rt_error_wrap(err, "cannot read " RT_FLIGHT_VARIABLE),
				     "copy it whole from 'ringtrace env'")
		   : NULL;
}
