import { z } from 'zod';
import { REQUEST_TYPES } from '../../monitors/settings';
import { LEVELS, MESSAGE_TYPES } from '../../protocol/monitor';
import { tabId } from '../schema';

const RESOURCE_TYPES =
  'document stylesheet image media font script texttrack xhr fetch prefetch eventsource websocket manifest ping cspviolationreport preflight other';

const text = z.string().optional();
const range = z.object({ min: z.number().optional(), max: z.number().optional() }).optional();

export const resourceTypes = z.array(z.enum(RESOURCE_TYPES.split(' '))).optional();
export const requestTypes = z.array(z.enum(REQUEST_TYPES)).optional();

export const filterSchema = z.object({
  time_range: z.object({ start: text, end: text, last: text }).optional(),
  network: z
    .object({
      url_pattern: text,
      methods: z.array(z.string()).optional(),
      status_codes: range,
      request_types: requestTypes,
      resource_types: resourceTypes,
      request_size: range,
      response_time: range,
      response_headers: z.record(z.string(), z.string()).optional(),
    })
    .optional(),
  console: z
    .object({
      levels: z
        .array(z.enum([...LEVELS, 'warning']).transform((level) => (level === 'warning' ? 'warn' : level)))
        .optional(),
      contains: text,
      pattern: text,
    })
    .optional(),
  errors: z.object({ types: z.array(z.enum(MESSAGE_TYPES)).optional(), message_pattern: text }).optional(),
});

const ENTRY_FORMS = 'expected an entry number, such as 17 or "#17"';
export const entryNumber = z
  .union(
    [
      z.int().min(0, ENTRY_FORMS),
      z
        .string()
        .regex(/^#?\d{1,15}$/, ENTRY_FORMS)
        .transform((given) => Number(given.replace('#', ''))),
    ],
    ENTRY_FORMS,
  )
  .optional();

/** The arguments that choose entries from a list. */
export const selection = {
  since: entryNumber,
  before: entryNumber,
  limit: z.int().min(1).optional(),
  tab_id: tabId,
};
