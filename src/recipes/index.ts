import type { Tool } from '../tools/definition';
import { googleSearch } from './google';
import { redditSearch } from './reddit';
import { googleTrends, googleTrendsCompare } from './trends';
import { youtubeChannel } from './youtube/channel';
import { youtubeSearch } from './youtube/search';
import { youtubeVideo } from './youtube/video';

/** The `recipes` toolset. Loading it only declares functions: a schema is built when it is first used. */
export const recipeTools: readonly Tool[] = [
  googleSearch,
  redditSearch,
  youtubeSearch,
  youtubeVideo,
  youtubeChannel,
  googleTrends,
  googleTrendsCompare,
];
