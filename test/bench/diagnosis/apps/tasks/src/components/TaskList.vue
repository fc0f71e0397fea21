<script setup lang="ts">
import { storeToRefs } from 'pinia';
import { usePages } from '../composables/usePages';
import { useTasks } from '../stores/tasks';
import TaskItem from './TaskItem.vue';

const store = useTasks();
const { current } = storeToRefs(store);
const { page, pageCount, rows, next, previous } = usePages(current, 5);
</script>

<template>
  <ul id="tasks">
    <TaskItem
      v-for="task in rows"
      :key="task.id"
      :task="task"
      @complete="store.update(task.id, { done: true })"
      @archived="store.update(task.id, { archived: true })"
    />
  </ul>
  <nav>
    <button id="previous" :disabled="page === 1" @click="previous">Previous</button>
    <span>Page {{ page }} of {{ pageCount }}</span>
    <button id="next" :disabled="page === pageCount" @click="next">Next</button>
  </nav>
</template>
