import * as z from 'zod';
import { EXPORT_FORMATS } from '../../monitors/export/export';
import { MONITORS, REQUEST_TYPES } from '../../monitors/settings';
import { LEVELS, MESSAGE_TYPES } from '../../protocol/monitor';
import { abridged, tabId, unlisted } from '../schema';

const RESOURCE_TYPES =
  'document stylesheet image media font script texttrack xhr fetch prefetch eventsource websocket manifest ping cspviolationreport preflight other';

const text = z.string().optional();
const regex = text.describe('Regex');
const range = z.object({ min: z.number().optional(), max: z.number().optional() }).optional();

const resourceTypes = z.array(z.enum(RESOURCE_TYPES.split(' '))).optional();
const requestTypes = z.array(z.enum(REQUEST_TYPES)).optional();

export const filterSchema = z.object({
  time_range: z
    .object({
      start: text.describe('ISO 8601'),
      end: text.describe('ISO 8601'),
      last: text.describe('30s, 5m, 1h or 1d'),
    })
    .optional(),
  network: z
    .object({
      url_pattern: regex,
      methods: z.array(z.string()).optional(),
      status_codes: range,
      request_types: requestTypes,
      resource_types: resourceTypes,
      request_size: range.describe('bytes'),
      response_time: range.describe('ms'),
      response_headers: z.record(z.string(), z.string()).optional(),
    })
    .optional(),
  console: z
    .object({
      levels: z
        .array(z.enum([...LEVELS, 'warning']).transform((level) => (level === 'warning' ? 'warn' : level)))
        .optional(),
      contains: text,
      pattern: regex,
    })
    .optional(),
  errors: z.object({ types: z.array(z.enum(MESSAGE_TYPES)).optional(), message_pattern: regex }).optional(),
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
  since: entryNumber.describe('After this entry id'),
  before: entryNumber.describe('Before this entry id'),
  limit: z.int().min(1).optional(),
  tab_id: tabId,
};

const COMMANDS = [
  'get',
  'mock',
  'block',
  'delay',
  'unmock',
  'export',
  'snapshot',
  'status',
  'start',
  'stop',
  'pause',
  'resume',
  'clear',
  'config',
] as const;
const headerValue = z.union([z.string(), z.number().transform(String), z.array(z.string())]);

export const monitorSchema = z.object({
  command: z.enum(COMMANDS).default('get'),
  monitors: z.array(z.enum(MONITORS)).min(1).optional(),
  url: text.describe('* matches anything; re: starts a regex. unmock without it removes all'),
  method: z
    .string()
    .regex(/^[A-Za-z-]{1,20}$/, 'expected a method such as POST')
    .optional(),
  response: abridged(
    z
      .object({
        status: z.int().optional(),
        headers: z.record(z.string(), headerValue).optional(),
        body: z.unknown().optional(),
        delay: z.number().optional(),
        messages: z.array(z.unknown()).max(1000).optional(),
        replies: z.record(z.string(), z.unknown()).optional(),
      })
      .optional(),
    '{status,headers,body,delay(ms)}; CORS is allowed. WebSocket: {messages,replies:{sent:reply}}',
    'status',
  ),
  delay: z.number().optional().describe('ms to hold the real response'),
  har: text.describe('mock from this HAR file'),
  export_format: z.enum(EXPORT_FORMATS).optional(),
  path: text.describe('File to export to'),
  selector: text.describe('CSS for the elements monitor'),
  filters: abridged(filterSchema.optional(), 'as page_log, page_network and page_errors', 'network.url_pattern'),
  types: requestTypes.describe('To capture'),
  resource_types: unlisted(resourceTypes),
  capture_body: z.boolean().optional(),
  capture_headers: z.boolean().optional(),
  bypass_service_worker: z.boolean().optional(),
  id: unlisted(entryNumber),
  ...selection,
  before: unlisted(selection.before),
});

export type MonitorArguments = z.output<typeof monitorSchema>;
