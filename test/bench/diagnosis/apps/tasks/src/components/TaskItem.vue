<script setup lang="ts">
import { computed } from 'vue';
import { shortDate } from '../dates';
import type { Task } from '../stores/tasks';

const props = defineProps<{ task: Task }>();
const emit = defineEmits<{ complete: []; archive: [] }>();
const due = computed(() => shortDate(props.task.due));
</script>

<template>
  <li :class="{ done: task.done }">
    <span>{{ task.title }}</span>
    <time :id="`due-${task.id}`">{{ due }}</time>
    <button v-if="!task.done" :id="`complete-${task.id}`" @click="emit('complete')">Complete {{ task.id }}</button>
    <button v-else :id="`archive-${task.id}`" @click="emit('archive')">Archive {{ task.id }}</button>
  </li>
</template>

<style scoped>
li > * {
  margin-right: 1em;
}
.done span {
  text-decoration: line-through;
}
</style>
